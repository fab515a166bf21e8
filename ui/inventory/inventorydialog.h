#pragma once

#include "core/inventory/inventory.h"
#include "ui/widgets/backgroundjob.h"

#include <QDialog>

class QLabel;
class QTabWidget;
class QTreeWidget;

namespace headroom {

class CatalogPage;
class MachineForm;

// The user's machines: edited, pasted, dropped or detected, and each with what the plan would do there.
// Beside them, the catalog's machines, whose prices can be replaced. Every change is kept at once, on top of what
// other windows have kept.
class InventoryDialog : public QDialog {
    Q_OBJECT

public:
    explicit InventoryDialog(Plan plan, QWidget* parent = nullptr);

    // Each adds the machines that it finds to those that are there.
    void setText(const QString& text);
    void openFiles(const QStringList& paths);

    const Inventory& inventory() const { return m_inventory; }

Q_SIGNALS:
    void hardwareChosen(const headroom::Hardware& hardware);

protected:
    void changeEvent(QEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    // A change that fails leaves the inventory as it was.
    using InventoryChange = std::function<Result<void>(Inventory&)>;

    QWidget* makeOwnPage();

    void take(const Result<Inventory>& read);
    void addFromPlan();
    void edit(const Machine& machine);
    void removeCurrent();
    void enterPrice(const QString& offer, const QString& text);
    void keep(const InventoryChange& change, const QString& news = {}, Severity severity = Severity::Note);
    void showAgain(const std::vector<Machine>& shown);
    void showMachines(int current);
    void showSelection();
    void report(const QString& text, Severity severity);
    std::optional<Hardware> selectedHardware() const;

    Plan m_plan;
    Inventory m_inventory;
    std::vector<InventoryChange> m_unsaved; // they are in m_inventory, and are tried again with the next change
    std::size_t m_changedRow = 0;
    std::optional<Machine> m_removed;
    QTabWidget* m_tabs;
    QTreeWidget* m_machines;
    CatalogPage* m_catalog;
    MachineForm* m_form;
    QLabel* m_hint;
    QLabel* m_report;
    QPushButton* m_remove;
    QPushButton* m_restore;
    QPushButton* m_use;
    BackgroundJob m_detection;
};

} // namespace headroom
