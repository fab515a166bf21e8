#include "ui/inventory/inventorydialog.h"

#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/plan/resolve.h"
#include "ui/inventory/machineform.h"
#include "ui/inventory/machinelist.h"
#include "ui/kept/keptinventory.h"
#include "ui/style/theme.h"
#include "ui/widgets/asking.h"
#include "ui/widgets/parts.h"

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
    if (!hardware.gpu.name && !hardware.gpu.memory && machine.unsettledGpu.isEmpty()) {
        hardware.gpu = plan.hardware.gpu;
        hardware.gpusPerNode = hardware.gpusPerNode ? hardware.gpusPerNode : plan.hardware.gpusPerNode;
    }
    return hardware;
}

bool isSameMachine(const Machine& a, const Machine& b)
{
    return a.name == b.name && toJson(a.hardware) == toJson(b.hardware);
}

} // namespace

InventoryDialog::InventoryDialog(Plan plan, QWidget* parent)
    : QDialog(parent)
    , m_plan(std::move(plan))
    , m_inventory(keptInventory())
    , m_tabs(new QTabWidget)
    , m_machines(machineList("machines", {Tr::tr("Machine"), Tr::tr("Hardware"), Tr::tr("This plan")}))
    , m_catalog(machineList(
          "catalog", {Tr::tr("Machine"), Tr::tr("Hardware"), Tr::tr("This plan"), Tr::tr("Price"), Tr::tr("Source")}))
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
    m_tabs->setObjectName("machineTabs");
    m_tabs->addTab(makeOwnPage(), Tr::tr("My machines"));
    m_tabs->addTab(makeCatalogPage(), Tr::tr("To rent or buy"));
    connect(m_tabs, &QTabWidget::currentChanged, this, &InventoryDialog::showSelection);

    auto* open = namedButton(Tr::tr("Open…"), "open");
    connect(open, &QPushButton::clicked, this, [this] {
        askForFiles(this, Tr::tr("Add machines"), [this](const QStringList& paths) { openFiles(paths); });
    });
    auto* save = namedButton(Tr::tr("Save as…"), "save");
    connect(save, &QPushButton::clicked, this, [this] {
        askWhereToSave(this, Tr::tr("Save the Inventory"), "inventory.json", [this](const QString& path) {
            const auto saved = saveInventory(m_inventory, path, Overwrite::Yes);
            report(saved ? Tr::tr("Saved as %1.").arg(path) : saved.error().message,
                   saved ? Severity::Note : Severity::Error);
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
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_tabs, 1);
    layout->addWidget(m_report);
    layout->addLayout(buttons);
    for (QPushButton* button : findChildren<QPushButton*>())
        button->setAutoDefault(false); // Enter ends a box's edit, and no more
    report({}, Severity::Note);
    showCatalog();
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
    auto* add = namedButton(Tr::tr("New from Plan"), "add");
    connect(add, &QPushButton::clicked, this, [this] {
        take(Inventory{{{Tr::tr("Machine %1").arg(m_inventory.machines.size() + 1), m_plan.hardware}}});
    });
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
    columns->addLayout(left, 5);
    columns->addWidget(scrolling(m_form, QPalette::Window), 3);
    return page;
}

QWidget* InventoryDialog::makeCatalogPage()
{
    auto* filter = new QLineEdit;
    filter->setObjectName("filter");
    filter->setPlaceholderText(Tr::tr("Filter by provider or GPU"));
    filter->setClearButtonEnabled(true);
    connect(filter, &QLineEdit::textChanged, this, [this](const QString& text) {
        for (int at = 0; at < m_catalog->topLevelItemCount(); ++at) {
            QTreeWidgetItem* row = m_catalog->topLevelItem(at);
            row->setHidden(!(row->text(NameColumn) + row->text(HardwareColumn)).contains(text, Qt::CaseInsensitive));
        }
    });
    auto* price = new ValueBox;
    price->setObjectName("price");
    price->setEnabled(false);
    const auto offer = [this] { return &machineCatalog().at(std::max(0, m_catalog->currentIndex().row())); };
    const auto showPrice = [=, this] {
        price->setEnabled(true);
        price->setPlaceholderText(QString::number(offer()->price));
        const double own = m_inventory.prices.value(offer()->name);
        price->showValue(own > 0 ? QString::number(own, 'g', 10) : QString());
        showSelection();
    };
    connect(m_catalog, &QTreeWidget::currentItemChanged, this, showPrice);
    connect(price, &ValueBox::abandoned, this, showPrice);
    connect(price, &ValueBox::entered, this, [=, this](const QString& text) {
        Result<void> set;
        if (text.trimmed().isEmpty())
            m_inventory.prices.remove(offer()->name);
        else
            set = setPrice(m_inventory, offer()->name, text.toDouble());
        report(set ? QString() : set.error().message, Severity::Error);
        keepInventory(m_inventory);
        showCatalog();
    });
    connect(m_catalog, &QTreeWidget::itemActivated, m_use, &QPushButton::click);

    auto* page = new QWidget;
    auto* top = new QHBoxLayout;
    auto* caption = plainLabel(Tr::tr("My price for the selected one ($)"));
    caption->setBuddy(price);
    top->addWidget(filter, 3);
    top->addStretch(1);
    top->addWidget(caption);
    top->addWidget(price, 1);
    auto* layout = new QVBoxLayout(page);
    layout->addLayout(top);
    layout->addWidget(m_catalog);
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
    auto& machines = m_inventory.machines;
    if (!read || machines.size() + read->machines.size() > mostMachines) {
        report(read ? Tr::tr("there are more than %1 kinds of machine.").arg(formatCount(mostMachines))
                    : read.error().message,
               Severity::Error);
        return;
    }
    std::optional<int> first;
    for (const Machine& machine : read->machines) {
        const auto known = std::ranges::find_if(machines, [&](const Machine& m) { return isSameMachine(m, machine); });
        first = first.value_or(static_cast<int>(known - machines.begin()));
        if (known == machines.end())
            machines.push_back(machine);
    }
    m_inventory.prices.insert(read->prices);
    keepInventory(m_inventory);

    constexpr qsizetype mostShown = 4;
    QStringList lines;
    Severity severity = Severity::Note;
    for (const Finding& finding : read->findings) {
        lines << message(finding);
        severity = std::min(severity, finding.type->severity);
    }
    m_report->setToolTip(plainTip(lines.mid(0, 10 * mostShown).join('\n')));
    if (lines.size() > mostShown)
        lines = lines.first(mostShown) << Tr::tr("And %1 more.").arg(lines.size() - mostShown);
    report(lines.join('\n'), severity);
    m_tabs->setCurrentIndex(0);
    showCatalog();
    showMachines(first.value_or(0));
}

void InventoryDialog::edit(const Machine& machine)
{
    QTreeWidgetItem* row = m_machines->currentItem();
    if (!row)
        return;
    m_inventory.machines.at(m_machines->indexOfTopLevelItem(row)) = machine;
    keepInventory(m_inventory);
    showMachineRow(*row, machine, m_plan);
    showSelection();
}

void InventoryDialog::removeCurrent()
{
    const int at = m_machines->currentIndex().row();
    auto& machines = m_inventory.machines;
    m_removed = machines.at(at);
    machines.erase(machines.begin() + at);
    keepInventory(m_inventory);
    showMachines(at);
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

void InventoryDialog::showCatalog()
{
    int at = 0;
    for (const Offer& offer : machineCatalog()) {
        QTreeWidgetItem* row = m_catalog->topLevelItem(at++);
        if (!row) {
            row = new QTreeWidgetItem(m_catalog);
            showMachineRow(*row, {offer.name, hardwareOf(offer)}, m_plan);

            row->setForeground(PriceSourceColumn, theme().muted);
        }
        const QString price = formatDollars(m_inventory.prices.value(offer.name, offer.price));
        row->setText(PriceColumn, offer.isRented() ? Tr::tr("%1 an hour").arg(price) : price);
        row->setText(PriceSourceColumn,
                     m_inventory.prices.contains(offer.name) ? Tr::tr("our own price") : describePriceSource(offer));
    }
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
    const bool isOwn = m_tabs->currentIndex() == 0;
    const int at = (isOwn ? m_machines : m_catalog)->currentIndex().row();
    if (at < 0)
        return std::nullopt;
    if (isOwn) {
        const Hardware hardware = hardwareForPlan(m_inventory.machines.at(at), m_plan);
        return resolveGpu(hardware.gpu) ? std::optional(hardware) : std::nullopt;
    }
    const Offer& offer = machineCatalog().at(at);
    Hardware hardware = hardwareOf(offer);
    if (offer.isRented())
        hardware.pricePerHour = m_inventory.prices.value(offer.name, offer.price);
    return hardware;
}

void InventoryDialog::report(const QString& text, Severity severity)
{
    setTextColor(m_report, theme().tone(severity).strong);
    showText(m_report, text);
}

void InventoryDialog::dragEnterEvent(QDragEnterEvent* event)
{
    if (event->mimeData()->hasUrls() || event->mimeData()->hasText())
        event->acceptProposedAction();
}

void InventoryDialog::dropEvent(QDropEvent* event)
{
    QStringList paths;
    for (const QUrl& url : event->mimeData()->urls()) {
        if (url.isLocalFile())
            paths << url.toLocalFile();
    }
    if (paths.isEmpty())
        setText(event->mimeData()->text());
    else
        openFiles(paths);
    event->acceptProposedAction();
}

void InventoryDialog::keyPressEvent(QKeyEvent* event)
{
    if (event->matches(QKeySequence::Paste))
        setText(QGuiApplication::clipboard()->text());
    else
        QDialog::keyPressEvent(event);
}

} // namespace headroom
