#include "ui/proposal/proposaldialog.h"

#include "core/base/tr.h"
#include "ui/inventory/inventorydialog.h"
#include "ui/persistence/storedinventory.h"
#include "ui/persistence/storedsettings.h"
#include "ui/proposal/formats.h"
#include "ui/proposal/paper.h"
#include "ui/style/flatstyle.h"
#include "ui/style/theme.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/prompts.h"

#include <QCheckBox>
#include <QComboBox>

#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPrintDialog>
#include <QPrintPreviewWidget>
#include <QPushButton>

namespace headroom {
namespace {

template <class Widget>
Widget* termEditor(const char* name)
{
    auto* widget = new Widget;
    widget->setObjectName(name);
    return widget;
}

QLineEdit* figureBox(const char* name)
{
    auto* box = termEditor<QLineEdit>(name);
    box->setPlaceholderText(Tr::tr("None"));
    return box;
}

Result<std::optional<double>> figureIn(const QLineEdit* box)
{
    return box->text().trimmed().isEmpty() ? Result<std::optional<double>>() : positiveFigure(box->text());
}

} // namespace

ProposalDialog::ProposalDialog(Plan plan, QWidget* parent)
    : QDialog(parent)
    , m_plan(std::move(plan))
    , m_title(termEditor<QLineEdit>("title"))
    , m_author(termEditor<QLineEdit>("author"))
    , m_deadline(figureBox("deadline"))
    , m_budget(figureBox("budget"))
    , m_provider(termEditor<QComboBox>("provider"))
    , m_ownMachines(termEditor<QCheckBox>("ownMachines"))
    , m_currency(termEditor<QLineEdit>("currency"))
    , m_rate(figureBox("rate"))
    , m_paper(termEditor<QComboBox>("paper"))
    , m_status(wrappedLabel({}, "status"))
    , m_preview(new QPrintPreviewWidget(&m_printer))
{
    setObjectName("proposalDialog");
    setWindowTitle(Tr::tr("Proposal"));
    m_preview->setObjectName("preview");
    m_preview->setZoomMode(QPrintPreviewWidget::FitToWidth);
    connect(m_preview, &QPrintPreviewWidget::paintRequested, this,
            [this](QPrinter* printer) { printDocument(m_document, *printer); });
    constexpr int typingPauseMs = 250;
    m_typing.setSingleShot(true);
    m_typing.setInterval(typingPauseMs);
    connect(&m_typing, &QTimer::timeout, this, &ProposalDialog::rewrite);

    auto* columns = new QHBoxLayout;
    columns->addWidget(makeTerms(), 2);
    columns->addWidget(m_preview, 5);
    QVBoxLayout* layout = dialogLayout(this);
    layout->addLayout(columns, 1);
    layout->addLayout(makeButtons());

    resize(fontMetrics().averageCharWidth() * 165, fontMetrics().height() * 44);
    search();
}

ProposalDialog::~ProposalDialog()
{
    *m_overtaken = true;
    delete m_preview; // before its printer
}

QWidget* ProposalDialog::makeTerms()
{
    m_title->setPlaceholderText(m_plan.name.value_or(QString()));
    m_author->setText(storedSetting("proposal/author").toString());
    m_currency->setPlaceholderText("USD");

    m_provider->addItems(QStringList{Tr::tr("Any, or buy")} + providers());
    m_ownMachines->setText(Tr::tr("Include my machines"));
    m_ownMachines->setChecked(true);
    m_paper->addItem("A4", QPageSize::A4);
    m_paper->addItem("Letter", QPageSize::Letter);
    const bool usesLetter = QLocale().territory() == QLocale::UnitedStates || QLocale().territory() == QLocale::Canada;
    m_paper->setCurrentText(usesLetter ? "Letter" : "A4");
    m_paper->setCurrentText(storedSetting("proposal/paper").toString()); // ignored unless it names one of the items
    auto* machines = namedButton(Tr::tr("Machines and prices…"), "machines");
    connect(machines, &QPushButton::clicked, this, [this] {
        auto* dialog = new InventoryDialog(m_plan, this);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &InventoryDialog::hardwareChosen, this,
                [this](const Hardware& hardware) { m_plan.hardware = hardware; });
        connect(dialog, &QDialog::finished, this, &ProposalDialog::search);
        dialog->open();
    });
    for (QLineEdit* limit : {m_deadline, m_budget})
        connect(limit, &QLineEdit::textChanged, this, &ProposalDialog::search);
    connect(m_provider, &QComboBox::currentIndexChanged, this, &ProposalDialog::search);
    connect(m_ownMachines, &QCheckBox::toggled, this, &ProposalDialog::search);
    for (QLineEdit* box : {m_title, m_author, m_currency, m_rate})
        connect(box, &QLineEdit::textChanged, &m_typing, qOverload<>(&QTimer::start));

    connect(m_paper, &QComboBox::currentIndexChanged, this, &ProposalDialog::rewrite);
    // Stored only when they change here, so that another window's stored values are not overwritten.
    connect(m_author, &QLineEdit::textChanged, this,
            [](const QString& author) { std::ignore = storeSetting("proposal/author", author); });
    connect(m_paper, &QComboBox::currentTextChanged, this,
            [](const QString& paper) { std::ignore = storeSetting("proposal/paper", paper); });

    auto* terms = new QWidget;
    auto* form = new QFormLayout(terms);
    form->setContentsMargins(0, 0, 12, 0);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    form->addRow(headingLabel(Tr::tr("Terms")));
    form->addRow(Tr::tr("Deadline (hours)"), m_deadline);
    form->addRow(Tr::tr("Budget ($)"), m_budget);
    form->addRow(Tr::tr("Provider"), m_provider);
    form->addRow(QString(), m_ownMachines);
    form->addRow(QString(), machines);
    form->addItem(new QSpacerItem(0, fontMetrics().height()));
    form->addRow(headingLabel(Tr::tr("Document")));
    form->addRow(Tr::tr("Title"), m_title);
    form->addRow(Tr::tr("Author"), m_author);
    form->addRow(Tr::tr("Currency"), m_currency);
    form->addRow(Tr::tr("Rate to the dollar"), m_rate);
    form->addRow(Tr::tr("Paper"), m_paper);
    form->addRow(m_status);
    return terms;
}

QLayout* ProposalDialog::makeButtons()
{
    auto* buttons = new QHBoxLayout;
    auto* close = namedButton(Tr::tr("Close"), "close");
    connect(close, &QPushButton::clicked, this, &QDialog::reject);
    buttons->addWidget(close);
    buttons->addStretch();
    for (const auto& [text, ending] :
         {std::pair{Tr::tr("Markdown…"), "md"}, {Tr::tr("HTML…"), "html"}, {Tr::tr("PDF…"), "pdf"}}) {
        const QString suffix = ending;
        m_outputs << namedButton(text, suffix);
        connect(m_outputs.back(), &QPushButton::clicked, this, [this, suffix] {
            askWhereToSave(this, Tr::tr("Save the proposal"), "proposal." + suffix,
                           [this](const QString& path) { report(reportOfSave(saveAs(path), path)); });
        });
    }
    m_outputs << namedButton(Tr::tr("Print…"), "print");
    m_outputs.back()->setProperty(primaryProperty, true);
    connect(m_outputs.back(), &QPushButton::clicked, this, &ProposalDialog::print);
    for (QPushButton* button : std::as_const(m_outputs))
        buttons->addWidget(button);
    return buttons;
}

void ProposalDialog::search()
{
    *m_overtaken = true;
    m_overtaken = std::make_shared<std::atomic_bool>();
    ProposalTerms terms{.inventory = storedInventory().inventory,
                        .stop = [flag = m_overtaken] { return flag->load(); }};
    if (!m_ownMachines->isChecked())
        terms.inventory.machines.clear();
    if (m_provider->currentIndex() > 0)
        terms.providers << m_provider->currentText();

    m_proposal.reset();
    for (QPushButton* button : std::as_const(m_outputs))
        button->setEnabled(false);
    const auto hours = figureIn(m_deadline);
    const auto budget = figureIn(m_budget);
    if (!hours || !budget) {
        m_job.cancel();
        report(fail((hours ? budget : hours).error()));
        return;
    }
    if (*hours)
        terms.deadline = hour * **hours;
    terms.budget = *budget;
    report(Tr::tr("Trying every machine…"));
    m_job.start([plan = m_plan, terms] { return propose(plan, terms); },
                [this](const Result<Proposal>& proposal) { take(proposal); });
}

void ProposalDialog::take(const Result<Proposal>& proposal)
{
    if (!proposal) {
        report(fail(proposal.error()));
        return;
    }
    m_proposal = *proposal;
    rewrite();
    for (QPushButton* button : std::as_const(m_outputs))
        button->setEnabled(true);
    Q_EMIT proposalReady();
}

void ProposalDialog::rewrite()
{
    m_typing.stop();
    if (!m_proposal)
        return;
    const QString currency = m_currency->text().trimmed();
    const bool isForeign = !currency.isEmpty() && currency.compare(u"USD", Qt::CaseInsensitive) != 0;
    const auto rate = figureIn(m_rate).value_or(std::nullopt);
    const bool converts = isForeign && rate;
    report(isForeign && !converts ? Tr::tr("Prices stay in dollars until you give the rate, such as 0.92.")
                                  : QString());
    m_document = writeUp(
        *m_proposal,
        {m_title->text(), m_author->text(), converts ? currency : QString(), rate.value_or(1), QDate::currentDate()});
    m_printer.setPageSize(QPageSize(paper()));
    m_printer.setDocName(m_document.title);
    m_preview->updatePreview();
}

Result<void> ProposalDialog::saveAs(const QString& path)
{
    if (!m_proposal)
        return fail(Tr::tr("The proposal is not ready yet."));
    rewrite();
    return saveDocument(m_document, path, paper(), Overwrite::Yes);
}

void ProposalDialog::print()
{
    rewrite();
    auto* dialog = new QPrintDialog(&m_printer, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this] {
        // QPrinter would write a file in place, and say nothing of a full disk.
        if (const QString path = m_printer.outputFileName(); !path.isEmpty())
            report(reportOfSave(
                writeFile(path, toPdf(m_document, m_printer.pageLayout(), m_printer.pageRanges()), Overwrite::Yes),
                path));
        else if (!printDocument(m_document, m_printer))
            report(fail(Tr::tr("The printer did not take the document.")));
        m_printer.setPageRanges({}); // the preview shows every page
    });
    dialog->open();
}

void ProposalDialog::report(const Report& outcome)
{
    setTextColor(m_status, outcome.isError ? theme().tone(Severity::Error).strong : theme().muted);
    showText(m_status, outcome.text);
}

QPageSize::PageSizeId ProposalDialog::paper() const
{
    return static_cast<QPageSize::PageSizeId>(m_paper->currentData().toInt());
}

} // namespace headroom
