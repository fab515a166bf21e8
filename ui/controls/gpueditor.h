#pragma once

#include "ui/document/plandocument.h"

#include <QDialog>

namespace headroom {

// A GPU by its figures, starting from those of the plan's. It deletes itself when it closes.
class GpuEditor : public QDialog {
public:
    GpuEditor(const Assessment& current, QWidget* parent);

    const GpuChoice& gpu() const { return m_scratch->plan().hardware.gpu; }

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    PlanDocument* m_scratch;
};

} // namespace headroom
