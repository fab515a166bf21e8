#pragma once

#include "core/inventory/inventory.h"

#include <QDialog>

#include <memory>

namespace headroom {

// The user's machines: edited, pasted, dropped or detected, and each with what the plan would do there.
class InventoryDialog : public QDialog {
    Q_OBJECT

public:
    explicit InventoryDialog(const Plan& plan, QWidget* parent = nullptr);
    ~InventoryDialog() override;

    // Each adds the machines that it finds to those that are there.
    void setText(const QString& text);
    void openFiles(const QStringList& paths);

    const Inventory& inventory() const;

Q_SIGNALS:
    void hardwareChosen(const headroom::Hardware& hardware);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    class Editor;
    std::unique_ptr<Editor> m_editor;
};

} // namespace headroom
