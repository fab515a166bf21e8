#pragma once

#include "core/plan/plan.h"

#include <QDialog>

namespace headroom {

// "Find best plan". It starts searching when it is made, and again whenever the goal or a lock changes.
class SearchDialog : public QDialog {
    Q_OBJECT

public:
    explicit SearchDialog(Plan plan, QWidget* parent = nullptr);

Q_SIGNALS:
    void planChosen(const headroom::Plan& plan);

private:
    Plan m_plan;
};

} // namespace headroom
