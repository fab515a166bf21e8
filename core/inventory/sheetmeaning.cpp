#include "core/base/text.h"
#include "core/inventory/figures.h"
#include "core/inventory/sheet.h"

#include <QRegularExpression>

namespace headroom {
namespace {

constexpr FindingType countsGpus{
    "guessed_column", Severity::Note, "hardware.gpus_per_node",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "The column %1 is read as GPUs per node. If it counts machines, title it \"Nodes\".")};
constexpr FindingType countsNodes{
    "guessed_column", Severity::Note, "hardware.nodes",
    QT_TRANSLATE_NOOP(
        "headroom::Tr",
        "The column %1 is read as the number of machines. If it counts GPUs, title it \"GPUs per node\".")};
constexpr FindingType countsAllGpus{
    "guessed_column", Severity::Note, "hardware.gpus_per_node",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "The column %1 is read as the GPUs of all nodes together. If not, title it \"GPUs per node\".")};
constexpr FindingType holdsGpuMemory{
    "guessed_column", Severity::Note, "hardware.host_ram_gib",
    QT_TRANSLATE_NOOP(
        "headroom::Tr",
        "The column %1 is read as the GPU's memory, which it equals. If it is the machine's, title it \"RAM\".")};
constexpr FindingType holdsRam{
    "guessed_column", Severity::Note, "hardware.host_ram_gib",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "The column %1 is read as the machine's RAM. If it is the GPUs' memory, title it \"VRAM\".")};

constexpr double maxCoresInUsualNode = 1024;
constexpr Bytes largestGpuMemory = GiB * 300;

double figureIn(const Sheet& sheet, const SheetRow& row, qsizetype at)
{
    const QString cell = row.cells.value(at);
    return cell.isEmpty() ? 0 : sheetNumber(cell, sheet.columns[at], QChar('.')).value_or(0);
}

double largestIn(const Sheet& sheet, qsizetype at)
{
    double largest = 0;
    for (const SheetRow& row : sheet.rows)
        largest = std::max(largest, figureIn(sheet, row, at));
    return largest;
}

SeenGpu gpuOfRow(const Sheet& sheet, const SheetRow& row)
{
    return gpuInCell(row.cells.value(sheet.columnOf(SheetField::Gpu)));
}

// A "GPUs" column may hold names, and a "GPU" column counts. Of several name columns, such as "Model" and "GPU", the
// one with the most catalog GPUs is used.
void resolveGpuColumns(Sheet& sheet)
{
    std::pair<qsizetype, bool> best{-1, false};
    SheetColumn* chosen = nullptr;
    for (qsizetype at = 0; at < std::ssize(sheet.columns); ++at) {
        SheetColumn& column = sheet.columns[at];
        if (column.field != SheetField::Gpu && column.field != SheetField::Gpus)
            continue;
        qsizetype names = 0;
        qsizetype numbers = 0;
        qsizetype known = 0;
        for (const SheetRow& row : sheet.rows) {
            const QString cell = row.cells.value(at);
            if (isBlankCell(cell))
                continue;
            const bool isKnown = !gpusNamed(gpuInCell(cell).name).empty();
            known += isKnown ? 1 : 0;
            ++(isKnown || !sheetNumber(cell, {.field = SheetField::Gpus}, QChar('.')) ? names : numbers);
        }
        if (column.field == SheetField::Gpu ? names == 0 : names <= numbers) {
            column.field = names + numbers > 0 ? SheetField::Gpus : SheetField::None;
            continue;
        }
        const std::pair rank{known, column.title.contains(u"gpu", Qt::CaseInsensitive)};
        column.field = SheetField::None;
        if (rank > best) {
            best = rank;
            chosen = &column;
        }
    }
    if (chosen)
        chosen->field = SheetField::Gpu;
}

void resolveQuantity(Sheet& sheet, qsizetype at, Findings& findings)
{
    SheetColumn& column = sheet.columns[at];
    const bool hasNodes = sheet.columnOf(SheetField::Nodes) >= 0;
    const bool hasGpus = sheet.columnOf(SheetField::Gpus) >= 0 || sheet.columnOf(SheetField::AllGpus) >= 0;
    if (hasNodes || hasGpus) {
        column.field = !hasGpus ? SheetField::Gpus : !hasNodes ? SheetField::Nodes : SheetField::None;
        return;
    }
    const bool cellsCountGpus =
        std::ranges::any_of(sheet.rows, [&](const SheetRow& row) { return gpuOfRow(sheet, row).count > 0; });
    const bool ofMachines = cellsCountGpus || largestIn(sheet, at) > maxGpusInUsualNode
        || std::ranges::any_of(sheet.rows, [&](const SheetRow& row) { return row.cells.value(at).endsWith(u'台'); });
    column.field = ofMachines ? SheetField::Nodes : SheetField::Gpus;
    findings.append({ofMachines ? &countsNodes : &countsGpus, {quoted(column.title)}});
}

// Detects a GPU count that covers all nodes, as in "Nodes 4, GPUs 32".
void resolveGpuCount(Sheet& sheet, Findings& findings)
{
    const qsizetype gpus = sheet.columnOf(SheetField::Gpus);
    const qsizetype nodes = sheet.columnOf(SheetField::Nodes);
    if (gpus >= 0 && nodes >= 0 && !sheet.columns[gpus].isPerNode
        && std::ranges::any_of(sheet.rows, [&](const SheetRow& row) {
               return figureIn(sheet, row, nodes) > 1 && figureIn(sheet, row, gpus) > maxGpusInUsualNode;
           })) {
        sheet.columns[gpus].field = SheetField::AllGpus;
        findings.append({&countsAllGpus, {quoted(sheet.columns[gpus].title)}});
    }
}

void resolveMemoryColumn(Sheet& sheet, qsizetype at, Findings& findings)
{
    SheetColumn& column = sheet.columns[at];
    const bool hasRam = sheet.columnOf(SheetField::Ram) >= 0;
    if (sheet.columnOf(SheetField::GpuMemory) >= 0 || sheet.columnOf(SheetField::AllGpuMemory) >= 0) {
        column.field = hasRam ? SheetField::None : SheetField::Ram;
        return;
    }
    int ofOneGpu = 0;
    int mayBeOfGpus = 0;
    int ofNoGpu = 0;
    for (const SheetRow& row : sheet.rows) {
        const Bytes size = GiB * figureIn(sheet, row, at);
        const SeenGpu gpu = gpuOfRow(sheet, row);
        const double count =
            std::max({1.0, static_cast<double>(gpu.count), figureIn(sheet, row, sheet.columnOf(SheetField::Gpus))});
        if (size == Bytes{})
            continue;
        const bool isUnknown = !gpu.name.isEmpty() && gpusNamed(gpu.name).empty() && size < largestGpuMemory;
        ++(isMemoryOf(gpu, size) ? ofOneGpu : isUnknown || isMemoryOf(gpu, size / count) ? mayBeOfGpus : ofNoGpu);
    }
    if (hasRam) {
        column.field =
            ofNoGpu == 0 || GiB * largestIn(sheet, at) < largestGpuMemory ? SheetField::GpuMemory : SheetField::None;
    } else if (ofOneGpu > 0 && ofNoGpu == 0) {
        column.field = SheetField::GpuMemory;
        findings.append({&holdsGpuMemory, {quoted(column.title)}});
    } else {
        column.field = SheetField::Ram;
        if (ofOneGpu > 0 || (mayBeOfGpus > 0 && ofNoGpu == 0))
            findings.append({&holdsRam, {quoted(column.title)}});
    }
}

// A list of graphics cards may use "RAM" for the GPU's memory.
void noteGuessedRamColumn(const Sheet& sheet, Findings& findings)
{
    const qsizetype at = sheet.columnOf(SheetField::Ram);
    const auto equalsCard = [&](const SheetRow& row) {
        return isMemoryOf(gpuOfRow(sheet, row), GiB * figureIn(sheet, row, at));
    };
    if (at >= 0 && sheet.columns[at].title.startsWith(u"RAM", Qt::CaseInsensitive) && !sheet.columns[at].isPerNode
        && sheet.columnOf(SheetField::GpuMemory) < 0 && std::ranges::all_of(sheet.rows, equalsCard))
        findings.append({&holdsRam, {quoted(sheet.columns[at].title)}});
}

// A second column with the same meaning would silently overwrite the first, so it is listed as not read.
void dropRepeatedColumns(Sheet& sheet)
{
    const auto mayRepeat = [](SheetField field) {
        return field == SheetField::Name || field == SheetField::Network || isPriceField(field);
    };
    const auto yieldsTo = [&](SheetField field, SheetField total, SheetField each) {
        return field == total && sheet.columnOf(each) >= 0;
    };
    for (qsizetype at = 0; at < std::ssize(sheet.columns); ++at) {
        SheetField& field = sheet.columns[at].field;
        // A count too large for a CPU is the GPU's CUDA cores.
        if ((field == SheetField::Cores && !sheet.columns[at].title.contains(u"cpu", Qt::CaseInsensitive)
             && largestIn(sheet, at) > maxCoresInUsualNode)
            || (!mayRepeat(field) && sheet.columnOf(field) < at)
            || yieldsTo(field, SheetField::AllGpus, SheetField::Gpus)
            || yieldsTo(field, SheetField::AllGpuMemory, SheetField::GpuMemory))
            field = SheetField::None;
    }
}

} // namespace

qsizetype Sheet::columnOf(SheetField field) const
{
    const auto found = std::ranges::find(columns, field, &SheetColumn::field);
    return found == columns.end() ? -1 : found - columns.begin();
}

void resolveColumns(Sheet& sheet, Findings& findings)
{
    resolveGpuColumns(sheet);
    for (qsizetype at = 0; (at = sheet.columnOf(SheetField::Quantity)) >= 0;)
        resolveQuantity(sheet, at, findings);
    for (qsizetype at = 0; (at = sheet.columnOf(SheetField::Memory)) >= 0;)
        resolveMemoryColumn(sheet, at, findings);
    dropRepeatedColumns(sheet);
    resolveGpuCount(sheet, findings);
    noteGuessedRamColumn(sheet, findings);
}

bool isBlankCell(const QString& cell)
{
    static const QStringList blanks{"",     "-",      "--",   "–",   "—",       "/",   "?",  "n/a", "na",  "#n/a",
                                    "none", "<none>", "null", "nan", "unknown", "tbd", "无", "無",  "未知"};
    return blanks.contains(cell, Qt::CaseInsensitive);
}

SeenGpu gpuInCell(const QString& cell)
{
    static const QRegularExpression counted(QStringLiteral(
        R"(^(?|(?<count>\d{1,3}) ?(?:[xX×*]|[张張块塊卡个個片]) ?(?<name>.+)|(?<count>\d{1,2}) (?<name>[A-Za-z].+))$)"));
    static const QRegularExpression trailing(QStringLiteral(
        R"(^(?<name>.+?)(?| ?\(?(?:(?<=[ (\dBG])[xX]|[×*]) ?(?<count>\d{1,3})\)?| \(?(?<count>\d{1,3}) ?[xX×张張块塊卡]\)?)$)"));
    static const QRegularExpression sized(QStringLiteral(R"(^(.+?)[ (-]{1,2}(\d{1,3} ?G(?:i?B)?)\)?$)"),
                                          QRegularExpression::CaseInsensitiveOption);
    SeenGpu gpu{.name = cell.left(200).normalized(QString::NormalizationForm_KC), .count = 0};
    if (!gpusNamed(gpu.name).empty())
        return gpu;
    if (const auto first = counted.match(gpu.name), match = first.hasMatch() ? first : trailing.match(gpu.name);
        match.hasMatch())
        gpu = {.name = match.captured("name"), .count = match.captured("count").toInt()};
    if (const auto match = sized.match(gpu.name);
        match.hasMatch() && gpusNamed(gpu.name).empty() && !gpusNamed(match.captured(1)).empty()) {
        gpu.name = match.captured(1);
        gpu.total = toolSize(match.capturedView(2));
    }
    return gpu;
}

bool isMemoryOf(const SeenGpu& gpu, Bytes size)
{
    return std::ranges::any_of(gpusNamed(gpu.name), [&](const GpuEntry* entry) {
        const double share = size / gpu.total.value_or(entry->totals.front());
        return share > 0.96 && share < 1.1;
    });
}

} // namespace headroom
