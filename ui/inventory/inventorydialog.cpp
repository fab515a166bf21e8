#include "ui/inventory/inventorydialog.h"

namespace headroom {

class InventoryDialog::Editor {
public:
    Inventory inventory;
};

InventoryDialog::InventoryDialog(const Plan& /*plan*/, QWidget* parent)
    : QDialog(parent)
    , m_editor(new Editor)
{
}
InventoryDialog::~InventoryDialog() = default;
void InventoryDialog::setText(const QString& /*text*/) {}
void InventoryDialog::openFiles(const QStringList& /*paths*/) {}
const Inventory& InventoryDialog::inventory() const
{
    return m_editor->inventory;
}
void InventoryDialog::dragEnterEvent(QDragEnterEvent* /*event*/) {}
void InventoryDialog::dropEvent(QDropEvent* /*event*/) {}

} // namespace headroom
