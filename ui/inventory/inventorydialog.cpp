#include "ui/inventory/inventorydialog.h"

#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/tr.h"
#include "core/inventory/changes.h"
#include "core/resolve/resolve.h"
#include "ui/inventory/catalogpage.h"
#include "ui/inventory/machineform.h"
#include "ui/inventory/machinelist.h"
#include "ui/persistence/storedinventory.h"
#include "ui/style/flatstyle.h"
#include "ui/style/theme.h"
#include "ui/widgets/drops.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/prompts.h"
#include "ui/widgets/report.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QDropEvent>
#include <QGuiApplication>
#include <QLabel>
#include <QMimeData>
#include <QPushButton>
#include <QScrollArea>
#include <QTabWidget>
#include <QTreeWidget>

namespace headroom {
namespace {

// Output that names no GPU, such as free's, speaks of the plan's own machine.
Hardware hardwareForPlan(const Machine& machine, const Plan& plan)
{
    Hardware hardware = machine.hardware;
    if (!hardware.gpu.name && !hardware.gpu.memory && machine.unmatchedGpu.isEmpty()) {
        hardware.gpu = plan.hardware.gpu;
        hardware.gpusPerNode = hardware.gpusPerNode ? hardware.gpusPerNode : plan.hardware.gpusPerNode;
    }
    return hardware;
}

} // namespace

InventoryDialog::InventoryDialog(Plan plan, QWidget* parent)
    : QDialog(parent)
    , m_plan(std::move(plan))

    , m_tabs(new QTabWidget)
    , m_machines(machineList("machines", {Tr::tr("Machine"), Tr::tr("Hardware"), Tr::tr("This plan")}))
    , m_catalog(new CatalogPage(m_plan))
    , m_form(new MachineForm([this](const Machine& machine) { edit(machine); }))
    , m_hint(
          wrappedLabel(Tr::tr("Paste or drop the output of nvidia-smi, rocm-smi, free, lscpu or df, a node list from "
                              "Slurm or Kubernetes, a hostfile or a spreadsheet.")))
    , m_report(wrappedLabel({}, "report"))
    , m_remove(namedButton(Tr::tr("Remove"), "remove"))
    , m_restore(namedButton(Tr::tr("Put back"), "restore"))
    , m_use(namedButton(Tr::tr("Use this machine"), "use"))
{
    setObjectName("inventoryDialog");
    setWindowTitle(Tr::tr("Machines"));
    setAcceptDrops(true);
    m_use->setProperty(primaryProperty, true);
    m_tabs->setObjectName("machineTabs");
    m_tabs->addTab(makeOwnPage(), Tr::tr("Your machines"));
    m_tabs->addTab(m_catalog, Tr::tr("To rent or buy"));
    connect(m_tabs, &QTabWidget::currentChanged, this, &InventoryDialog::showSelection);
    connect(m_catalog, &CatalogPage::selectionChanged, this, &InventoryDialog::showSelection);
    connect(m_catalog, &CatalogPage::activated, m_use, &QPushButton::click);
    connect(m_catalog, &CatalogPage::priceEntered, this, &InventoryDialog::enterPrice);

    auto* open = namedButton(Tr::tr("Open…"), "open");
    connect(open, &QPushButton::clicked, this, [this] {
        askForFiles(this, Tr::tr("Add machines"), [this](const QStringList& paths) { openFiles(paths); });
    });
    auto* save = namedButton(Tr::tr("Save as…"), "save");
    connect(save, &QPushButton::clicked, this, [this] {
        askWhereToSave(this, Tr::tr("Save the inventory"), "inventory.json", [this](const QString& path) {
            const Report saved = reportOfSave(saveInventory(m_inventory, path, Overwrite::Yes), path);
            report(saved.text, saved.isError ? Severity::Error : Severity::Note);
        });
    });
    auto* close = namedButton(Tr::tr("Close"), "close");
    connect(close, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_use, &QPushButton::clicked, this, [this] {
        if (const auto hardware = selectedHardware()) {
            Q_EMIT hardwareChosen(*hardware);
            accept();
        }
    });
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(open);
    buttons->addWidget(save);
    buttons->addStretch();
    buttons->addWidget(close);
    buttons->addWidget(m_use);
    QVBoxLayout* layout = dialogLayout(this);
    layout->addWidget(m_tabs, 1);
    layout->addWidget(m_report);
    layout->addLayout(buttons);

    const StoredInventory stored = storedInventory();
    m_inventory = stored.inventory;
    report(stored.problem, Severity::Error);
    m_catalog->showPrices(m_inventory.prices);
    showMachines(0);
    resize(fontMetrics().averageCharWidth() * 180, fontMetrics().height() * 38);
}

QWidget* InventoryDialog::makeOwnPage()
{
    auto* paste = namedButton(Tr::tr("Paste"), "paste");
    connect(paste, &QPushButton::clicked, this, [this] { setText(QGuiApplication::clipboard()->text()); });
    auto* detect = namedButton(Tr::tr("Detect this machine"), "detect");
    connect(detect, &QPushButton::clicked, this, [this] {
        report(Tr::tr("Reading this machine…"), Severity::Note);
        m_detection.start([] { return detectMachine(); }, [this](const Result<Inventory>& read) { take(read); });
    });
    auto* add = namedButton(Tr::tr("New from the plan"), "add");
    connect(add, &QPushButton::clicked, this, &InventoryDialog::addFromPlan);
    connect(m_remove, &QPushButton::clicked, this, &InventoryDialog::removeCurrent);
    connect(m_restore, &QPushButton::clicked, this, [this] {
        if (const auto machine = std::exchange(m_removed, std::nullopt))
            take(Inventory{{*machine}});
    });
    connect(m_machines, &QTreeWidget::currentItemChanged, this, &InventoryDialog::showSelection);
    connect(m_machines, &QTreeWidget::itemActivated, m_use, &QPushButton::click);

    auto* actions = new QHBoxLayout;
    for (QPushButton* button : {paste, detect, add})
        actions->addWidget(button);
    actions->addStretch();
    actions->addWidget(m_restore);
    actions->addWidget(m_remove);
    setTextColor(m_hint, theme().muted);
    auto* left = new QVBoxLayout;
    left->addWidget(m_hint);
    left->addWidget(m_machines, 1);
    left->addLayout(actions);
    auto* page = new QWidget;
    auto* columns = new QHBoxLayout(page);
    columns->setContentsMargins(0, 10, 0, 0);
    columns->addLayout(left, 5);
    columns->addWidget(scrolling(m_form, QPalette::Window), 3);
    return page;
}

void InventoryDialog::setText(const QString& text)
{
    if (text.size() > wholeBytes(documentLimit))
        take(fail(Tr::tr("longer than the limit of %1.").arg(formatBytes(documentLimit))));
    else
        take(readInventory({{Tr::tr("The pasted text"), text}}));
}

void InventoryDialog::openFiles(const QStringList& paths)
{
    take(loadInventory(paths));
}

void InventoryDialog::take(const Result<Inventory>& read)
{
    if (!read) {
        report(read.error().message, Severity::Error);
        return;
    }
    constexpr qsizetype maxShown = 4;
    QStringList lines;
    Severity severity = Severity::Note;
    for (const Finding& finding : read->findings) {
        lines << message(finding);
        severity = std::min(severity, finding.type->severity);
    }
    m_report->setToolTip(plainTip(lines.mid(0, 10 * maxShown).join('\n')));
    if (lines.size() > maxShown)
        lines = lines.first(maxShown) << Tr::tr("And %1 more.").arg(lines.size() - maxShown);
    const auto add = [this, more = *read](Inventory& inventory) {
        return addMachines(inventory, more).map([&](std::size_t first) { m_changedRow = first; });
    };
    keep(add, lines.join('\n'), severity);
    m_tabs->setCurrentIndex(0);
    showMachines(static_cast<int>(m_changedRow));
}

void InventoryDialog::addFromPlan()
{
    keep([this](Inventory& inventory) {
        Machine machine{.hardware = m_plan.hardware};
        const auto isTaken = [&] { return std::ranges::count(inventory.machines, machine.name, &Machine::name) > 0; };
        for (std::size_t number = inventory.machines.size() + 1; machine.name.isEmpty() || isTaken(); ++number)
            machine.name = Tr::tr("Machine %1").arg(number);
        return addMachines(inventory, {{machine}}).map([&](std::size_t first) { m_changedRow = first; });
    });
    showMachines(static_cast<int>(m_changedRow));
}

void InventoryDialog::edit(const Machine& machine)
{
    const int at = m_machines->currentIndex().row();
    if (at < 0)
        return;
    auto shown = m_inventory.machines;
    keep([this, shown, at, machine](Inventory& inventory) -> Result<void> {
        const auto place = findAgain(inventory.machines, shown, at);
        if (!place) {
            m_removed = machine;
            return fail(Tr::tr("Another window has removed or replaced %1. Put back adds it, with your change.")
                            .arg(quoted(machine.name)));
        }
        applyEdit(inventory.machines[*place], shown[at], machine);
        return {};
    });
    shown[at] = machine;
    showMachineRow(*m_machines->currentItem(), machine, m_plan);
    showAgain(shown);
}

void InventoryDialog::removeCurrent()
{
    const int at = m_machines->currentIndex().row();
    m_removed = m_inventory.machines.at(at);
    keep([this, shown = m_inventory.machines, at](Inventory& inventory) {
        auto& machines = inventory.machines;
        if (const auto place = findAgain(machines, shown, at)) {
            m_removed = machines[*place];
            machines.erase(machines.begin() + static_cast<std::ptrdiff_t>(*place));
        }
        return Result<void>();
    });
    showMachines(at);
}

// Lists the machines again if they are not those `shown`, with the same one selected.
void InventoryDialog::showAgain(const std::vector<Machine>& shown)
{
    const int at = m_machines->currentIndex().row();
    if (std::ranges::equal(shown, m_inventory.machines, isSameMachine))
        showSelection();
    else
        showMachines(at < 0 ? 0 : static_cast<int>(findAgain(m_inventory.machines, shown, at).value_or(at)));
}

void InventoryDialog::showMachines(int current)
{
    const QSignalBlocker quiet(m_machines);
    m_machines->clear();
    for (const Machine& machine : m_inventory.machines)
        showMachineRow(*new QTreeWidgetItem(m_machines), machine, m_plan);
    m_machines->setCurrentItem(m_machines->topLevelItem(std::min(current, m_machines->topLevelItemCount() - 1)));
    showSelection();
}

void InventoryDialog::showSelection()
{
    const int at = m_machines->currentIndex().row();
    m_form->showMachine(at >= 0 ? m_inventory.machines.at(at) : Machine());
    m_form->setEnabled(at >= 0);
    m_remove->setEnabled(at >= 0);
    m_restore->setVisible(m_removed.has_value());
    m_use->setEnabled(selectedHardware().has_value());
}

std::optional<Hardware> InventoryDialog::selectedHardware() const
{
    if (m_tabs->currentWidget() == m_catalog)
        return m_catalog->selectedHardware();
    const int at = m_machines->currentIndex().row();
    if (at < 0)
        return std::nullopt;
    const Hardware hardware = hardwareForPlan(m_inventory.machines.at(at), m_plan);
    return resolveGpu(hardware.gpu) ? std::optional(hardware) : std::nullopt;
}

void InventoryDialog::enterPrice(const QString& offer, const QString& text)
{
    const auto shown = m_inventory.machines;
    keep([offer, text](Inventory& inventory) {
        if (!text.isEmpty())
            return setPrice(inventory, offer, text.toDouble());
        inventory.prices.remove(offer);
        return Result<void>();
    });
    showAgain(shown);
}

// `news` is shown unless the change is refused or could not be stored.
void InventoryDialog::keep(const InventoryChange& change, const QString& news, Severity severity)
{
    Result<void> made;
    const auto stored = changeStoredInventory([&](Inventory& inventory) {
        for (const InventoryChange& earlier : m_unsaved)
            std::ignore = earlier(inventory);
        made = change(inventory);
    });
    if (stored) {
        m_inventory = *stored;
        m_unsaved.clear();
    } else {
        made = change(m_inventory);
        if (made)
            m_unsaved.push_back(change);
    }
    m_catalog->showPrices(m_inventory.prices);
    if (!made)
        report(made.error().message, Severity::Error);
    else if (!stored)
        report(Tr::tr("This change lasts only until the dialog closes.") + ' ' + stored.error().message,
               Severity::Error);
    else
        report(news, severity);
}

// The user may come back from another window, and have changed the machines there.
void InventoryDialog::changeEvent(QEvent* event)
{
    QDialog::changeEvent(event);
    if (event->type() != QEvent::ActivationChange || !isActiveWindow() || !m_unsaved.empty())
        return;
    const StoredInventory stored = storedInventory();
    if (!stored.problem.isEmpty() || toJson(stored.inventory) == toJson(m_inventory))
        return;
    const auto shown = std::exchange(m_inventory, stored.inventory).machines;
    m_catalog->showPrices(m_inventory.prices);
    showAgain(shown);
}

void InventoryDialog::report(const QString& text, Severity severity)
{
    setTextColor(m_report, theme().tone(severity).strong);
    showText(m_report, text);
}

void InventoryDialog::dragEnterEvent(QDragEnterEvent* event)
{
    acceptFilesOrText(*event);
}

void InventoryDialog::dropEvent(QDropEvent* event)
{
    acceptFilesOrText(*event);
    const QStringList paths = localFiles(*event->mimeData());
    if (paths.isEmpty())
        setText(event->mimeData()->text());
    else
        openFiles(paths);
}

void InventoryDialog::keyPressEvent(QKeyEvent* event)
{
    if (event->matches(QKeySequence::Paste))
        setText(QGuiApplication::clipboard()->text());
    else
        QDialog::keyPressEvent(event);
}

} // namespace headroom
