#pragma once

#include "core/plan/plan.h"

#include <QDialog>

#include <memory>

namespace headroom {

// "Paste a command or log": reads whatever is pasted or dropped, off the UI thread, and shows its diagnosis.
class PasteDialog : public QDialog {
    Q_OBJECT

public:
    // The current plan lends its model and hardware where the paste names none.
    explicit PasteDialog(const Plan& current, QWidget* parent = nullptr);
    ~PasteDialog() override;

    void setText(const QString& text);
    void openFiles(const QStringList& paths);

Q_SIGNALS:
    void planChosen(const headroom::Plan& plan, const QStringList& assumed);
};

} // namespace headroom
