#include "core/inventory/sheet.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/tr.h"
#include "core/inventory/currency.h"
#include "core/plan/planjson.h"

#include <QRegularExpression>

// A row of a sheet is a machine.
namespace headroom {
namespace {

constexpr FindingType unreadColumns{"unread_column", Severity::Note, nullptr,
                                    QT_TRANSLATE_NOOP("headroom::Tr", "These columns are not read: %1.")};
constexpr FindingType unreadRow{"unread_row", Severity::Warning, nullptr,
                                QT_TRANSLATE_NOOP("headroom::Tr", "Line %1, %2, names no GPU and is left out.")};
constexpr FindingType foreignPrice{
    "price_not_in_dollars", Severity::Warning, "hardware.price_per_hour",
    QT_TRANSLATE_NOOP("headroom::Tr", "Line %1: the price is not in US dollars, and is left out.")};
constexpr FindingType unsurePrice{
    "price_not_in_dollars", Severity::Warning, "hardware.price_per_hour",
    QT_TRANSLATE_NOOP(
        "headroom::Tr",
        "Line %1: the price may not be in US dollars, and is left out. If it is, add \"USD\" to the title %2.")};
constexpr FindingType sharedOutMemory{
    "guessed_column", Severity::Note, "hardware.gpu",
    QT_TRANSLATE_NOOP("headroom::Tr", "Line %1: %2 is read as the memory of all its GPUs together.")};
constexpr FindingType rowForEachGpu{
    "guessed_column", Severity::Note, "hardware.gpus_per_node",
    QT_TRANSLATE_NOOP(
        "headroom::Tr",
        "%1 has several rows, and each is read as one of its GPUs. If not, add a column \"GPUs per node\".")};

// What the sheet as a whole shows about its cells.
struct Conventions {
    std::optional<QChar> decimalMark;
    bool namesOtherCurrency = false;
};

bool isTextField(SheetField field)
{
    return field == SheetField::None || field == SheetField::Name || field == SheetField::Gpu
        || field == SheetField::Simd || field == SheetField::Link || field == SheetField::Currency;
}

std::optional<QChar> decimalMarkOf(const Sheet& sheet)
{
    for (const SheetRow& row : sheet.rows) {
        for (qsizetype at = 0; at < std::min<qsizetype>(row.cells.size(), std::ssize(sheet.columns)); ++at) {
            if (const auto mark =
                    isTextField(sheet.columns[at].field) ? std::nullopt : provenDecimalMark(row.cells[at]))
                return mark;
        }
    }
    return sheet.delimiter == ',' ? std::optional(QChar('.')) : std::nullopt;
}

const char* planKeyOf(SheetField field)
{
    static const QMap<SheetField, const char*> keys{
        {SheetField::Nodes, "hardware.nodes"},
        {SheetField::Gpus, "hardware.gpus_per_node"},
        {SheetField::GpuMemory, "hardware.gpu.memory_gib"},
        {SheetField::AllGpus, "hardware.gpus_per_node"},
        {SheetField::AllGpuMemory, "hardware.gpu.memory_gib"},
        {SheetField::Ram, "hardware.host_ram_gib"},
        {SheetField::Cores, "hardware.cpu_cores"},
        {SheetField::Simd, "hardware.cpu_simd"},
        {SheetField::Shm, "hardware.shm_gib"},
        {SheetField::Disk, "hardware.disk_gib"},
        {SheetField::Nvme, "hardware.nvme_gib"},
        {SheetField::Network, "hardware.network_gbit_s"},
        {SheetField::Link, "hardware.gpu_link"},
        {SheetField::Price, "hardware.price_per_hour"},
        {SheetField::GpuPrice, "hardware.price_per_gpu_hour"},
    };
    return keys.value(field);
}

// A remark row has a single cell, which does not name a GPU.
bool isRemarkRow(const Sheet& sheet, const SheetRow& row)
{
    return row.cells.size() - row.cells.count(QString()) < 2
        && gpusNamed(gpuInCell(row.cells.value(sheet.columnOf(SheetField::Gpu))).name).empty();
}

// A heading such as "All prices in €", a note, or one price's sign also applies to the prices without a sign.
Result<bool> namesOtherCurrency(const Sheet& sheet)
{
    if (sheet.columnOf(SheetField::Price) < 0 && sheet.columnOf(SheetField::GpuPrice) < 0)
        return false;
    // A sign that did not decode stands alone, or in a sentence about the prices.
    static const QRegularExpression lostSign(QStringLiteral(R"(^\W?\x{fffd}{1,2}\W?(?:h|hr|hour)?$)"));
    bool found = std::ranges::any_of(sheet.columns, [](const SheetColumn& column) {
        return column.field == SheetField::None && remarkNamesOtherCurrency(column.title);
    });
    for (const auto* rows : {&sheet.remarks, &sheet.rows}) {
        for (const SheetRow& row : *rows) {
            const bool isRemark = rows == &sheet.remarks || isRemarkRow(sheet, row);
            for (qsizetype at = 0; at < row.cells.size(); ++at) {
                const QString& cell = row.cells[at];
                const bool isInColumn = !isRemark && at < std::ssize(sheet.columns);
                const SheetField field = isInColumn ? sheet.columns[at].field : SheetField::None;
                if (hasUndecodedBytes(cell) && (speaksOfPrices(cell) || cell.contains(lostSign)))
                    return failIn(Tr::tr("line %1").arg(row.line), checkDecoded(cell).error());
                found = found
                    || (isPriceField(field) ? currencyOfPrice(cell) == Currency::Other
                                            : field == SheetField::None && remarkNamesOtherCurrency(cell));
            }
        }
    }
    return found;
}

// Null for a price in US dollars.
const FindingType* priceProblem(const SheetColumn& column, const QString& cell, const QString& currencyCell,
                                const Conventions& conventions)
{
    const Currency own = currencyOfPrice(cell);
    const Currency stated = currencyOfPrice(currencyCell);
    const Currency titled = currencyOfPrice(column.title);
    // A foreign currency in the title wins over a bare "$" in the cell, which may be a Canadian dollar.
    if (own == Currency::Other || titled == Currency::Other
        || (!isBlankCell(currencyCell) && stated != Currency::Dollars))
        return &foreignPrice;
    if (own == Currency::Dollars || stated == Currency::Dollars || titled == Currency::Dollars)
        return nullptr;
    // Saving in an old encoding turns a sign that it lacks into "?".
    return conventions.namesOtherCurrency || !column.isEnglish || column.title.contains('?') ? &unsurePrice : nullptr;
}

// The counts and sizes that a sheet gives for all GPUs together become those of one node and of one GPU.
Result<void> resolveRowGpus(const Sheet& sheet, const SheetRow& row, NodeReport& report, Findings& findings)
{
    Hardware& hardware = report.hardware;
    if (hardware.gpusPerNode && sheet.columnOf(SheetField::AllGpus) >= 0) {
        const Count nodes = hardware.nodes.value_or(1);
        if (*hardware.gpusPerNode % nodes != 0)
            return fail(Tr::tr("%1 GPUs do not divide among %2 nodes. Give each kind of node a row.")
                            .arg(*hardware.gpusPerNode)
                            .arg(nodes));
        *hardware.gpusPerNode /= nodes;
    }
    const SeenGpu named = report.gpus.empty() ? SeenGpu{.count = 0} : report.gpus.begin()->second;
    if (named.count > 0 && hardware.gpusPerNode.value_or(named.count) != named.count)
        return fail(
            Tr::tr("it gives both %1 and %2 GPUs per node. Keep one.").arg(named.count).arg(*hardware.gpusPerNode));
    auto memory = std::exchange(hardware.gpu.memory, std::nullopt);
    if (!memory)
        return {};
    const auto count = static_cast<double>(std::max<Count>(1, hardware.gpusPerNode.value_or(named.count)));
    const auto nodes = static_cast<double>(hardware.nodes.value_or(1));
    if (sheet.columnOf(SheetField::AllGpuMemory) >= 0) {
        memory = *memory
            / (isMemoryOf(named, *memory / (count * nodes)) && !isMemoryOf(named, *memory / count) ? count * nodes
                                                                                                   : count);
    } else if (!isMemoryOf(named, *memory) && isMemoryOf(named, *memory / count)) {
        findings.append({&sharedOutMemory, {row.line, *memory}});
        memory = *memory / count;
    }
    report.see(0, {.total = memory, .count = 0});
    return {};
}

Result<void> setSheetNumber(Plan& plan, const SheetColumn& column, const QString& cell, std::optional<QChar> mark)
{
    return sheetNumber(cell, column, mark).and_then([&](double number) {
        const bool isNone = number == 0 && (column.field == SheetField::Gpus || column.field == SheetField::AllGpus);
        // Of Ethernet and InfiniBand, a job uses the faster.
        const bool isSlower = column.field == SheetField::Network && plan.hardware.networkGbitS > number;
        return isNone || isSlower ? Result<void>() : setValue(plan, planKeyOf(column.field), number);
    });
}

Result<NodeReport> readSheetRow(const Sheet& sheet, const SheetRow& row, const Conventions& conventions,
                                Findings& findings)
{
    const qsizetype width = std::ssize(sheet.columns);
    if (!row.cells.mid(width).join(QString()).isEmpty())
        return fail(Tr::tr("it has more cells than the header. Put quotes around a cell that holds the separator."));
    NodeReport report{.standsAlone = sheet.columnOf(SheetField::Nodes) >= 0};
    Plan plan;
    std::optional<Finding> problem;
    for (qsizetype at = 0; at < std::min(width, row.cells.size()); ++at) {
        const SheetColumn& column = sheet.columns[at];
        const QString& cell = row.cells[at];
        if (column.field == SheetField::None || isBlankCell(cell))
            continue;
        Result<void> set = checkDecoded(cell);
        if (!set)
            return failIn(quoted(column.title), set.error());
        const FindingType* cellProblem = isPriceField(column.field)
            ? priceProblem(column, cell, row.cells.value(sheet.columnOf(SheetField::Currency)), conventions)
            : nullptr;
        if (column.field == SheetField::Name)
            report.name = report.name.isEmpty() ? cell : report.name;
        else if (column.field == SheetField::Gpu)
            report.see(0, gpuInCell(cell));
        else if (column.field == SheetField::Simd || column.field == SheetField::Link)
            set = setValue(plan, planKeyOf(column.field), cell.toLower().remove('-'));
        else if (cellProblem)
            problem = Finding{cellProblem, {row.line, quoted(column.title)}};
        else if (column.field != SheetField::Currency)
            set = setSheetNumber(plan, column, cell, conventions.decimalMark);
        if (!set)
            return failIn(quoted(column.title), set.error());
    }
    report.hardware = plan.hardware;
    if (problem && !plan.hardware.pricePerHour && !plan.hardware.pricePerGpuHour)
        findings.append(*problem);
    if (const auto resolved = resolveRowGpus(sheet, row, report, findings); !resolved)
        return fail(resolved.error());
    if (report.hardware.nodes == 1)
        report.hardware.nodes.reset();
    return report;
}

// Merges the identical rows of an asset list, which has one row per GPU. More rows than a node has GPUs are taken for
// nodes.
void joinRowsOfOneMachine(std::vector<NodeReport>& reports, Findings& findings)
{
    QHash<QString, std::vector<NodeReport*>> byName;
    for (NodeReport& row : reports) {
        if (!row.name.isEmpty() && !row.standsAlone && !row.hardware.gpusPerNode && row.gpus.at(0).count == 0)
            byName[row.name + '\n' + row.gpus.at(0).name].push_back(&row);
    }
    for (NodeReport& row : reports) {
        const auto rows =
            row.gpus.empty() ? std::vector<NodeReport*>() : byName.take(row.name + '\n' + row.gpus.at(0).name);
        const auto isAlike = [&](const NodeReport* other) {
            return toJson(other->hardware) == toJson(rows.front()->hardware)
                && other->gpus.at(0).total == rows.front()->gpus.at(0).total;
        };
        if (rows.size() < 2 || std::ssize(rows) > maxGpusInUsualNode || !std::ranges::all_of(rows, isAlike))
            continue;
        rows.front()->gpus.at(0).count = std::ssize(rows);
        findings.append({&rowForEachGpu, {quoted(row.name)}});
        for (NodeReport* repeat : std::span(rows).subspan(1))
            repeat->gpus.clear();
    }
    std::erase_if(reports, [](const NodeReport& row) { return row.gpus.empty() && !row.hardware.gpusPerNode; });
}

} // namespace

Result<std::vector<NodeReport>> readSheet(const QString& text, AlignedColumns aligned, Findings& findings)
{
    static const QRegularExpression sumRow(
        QStringLiteral("^(?:(?:grand |sub)?totals?|sum|summe|gesamt|[合总總小共][计計])[:：]?$"),
        QRegularExpression::CaseInsensitiveOption);
    auto sheet = findSheet(text, aligned);
    if (!sheet)
        return fail(sheet.error());
    std::vector<NodeReport> reports;
    if (sheet->columns.empty())
        return reports;
    QStringList titles;
    for (const SheetColumn& column : sheet->columns) {
        if (const auto decoded = checkDecoded(column.title); !decoded)
            return failIn(Tr::tr("line %1").arg(sheet->headerLine), decoded.error());
        titles << column.title;
    }
    const auto otherCurrency = namesOtherCurrency(*sheet);
    if (!otherCurrency)
        return fail(otherCurrency.error());
    std::erase_if(sheet->rows, [&](const SheetRow& row) {
        return row.cells == titles
            || sumRow.match(row.cells.front().isEmpty() ? row.cells.value(1) : row.cells.front()).hasMatch();
    });
    Findings found;
    resolveColumns(*sheet, found);
    const Conventions conventions{decimalMarkOf(*sheet), *otherCurrency};
    for (const SheetRow& row : sheet->rows) {
        const auto report = isRemarkRow(*sheet, row) ? NodeReport() : readSheetRow(*sheet, row, conventions, found);
        if (!report)
            return failIn(Tr::tr("line %1").arg(row.line), report.error());
        if (report->gpus.empty() && !report->hardware.gpusPerNode)
            found.append({&unreadRow, {row.line, quoted(row.cells.join(' ').simplified())}});
        else
            reports.push_back(*report);
    }
    if (reports.empty())
        return reports;
    joinRowsOfOneMachine(reports, found);
    QStringList unread;
    for (const SheetColumn& column : sheet->columns) {
        if (column.field == SheetField::None && !column.title.isEmpty())
            unread << quoted(column.title);
    }
    if (!unread.isEmpty())
        found.append({&unreadColumns, {unread.join(", ")}});
    findings.append(found.constData(), found.size());
    return reports;
}

} // namespace headroom
