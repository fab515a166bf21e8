#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/tr.h"
#include "core/inventory/figures.h"
#include "core/inventory/reading.h"
#include "core/inventory/sheetcolumns.h"
#include "core/plan/planjson.h"

#include <QRegularExpression>

// A spreadsheet saved as CSV, copied from its cells, or typed as a Markdown table: a row is a machine.
namespace headroom {
namespace {

constexpr FindingType unreadColumns{"unread_column", Severity::Note, nullptr,
                                    QT_TRANSLATE_NOOP("headroom::Tr", "These columns are not read: %1.")};
constexpr FindingType unreadRow{"unread_row", Severity::Warning, nullptr,
                                QT_TRANSLATE_NOOP("headroom::Tr", "Line %1, %2, names no GPU and is left out.")};
constexpr FindingType foreignPrice{
    "price_not_in_dollars", Severity::Warning, "hardware.price_per_hour",
    QT_TRANSLATE_NOOP("headroom::Tr", "Line %1: the price is not in US dollars, and is left out.")};

constexpr qsizetype mostSheetColumns = 500;
constexpr QChar alignedColumns = u' ';

struct SheetRow {
    Count line = 0;
    QStringList cells;
};

struct Sheet {
    std::vector<SheetColumn> columns;
    std::vector<SheetRow> rows;
    QChar delimiter;
};

QStringList cellsOfRow(const QString& row, QChar delimiter)
{
    static const QRegularExpression gap(QStringLiteral(R"(\s{2,})"));
    return delimiter == alignedColumns ? row.trimmed().split(gap) : splitCells(row, delimiter);
}

// A header names the GPU and one thing more. nvidia-smi's own table and CSV have none such.
std::vector<SheetColumn> columnsOfHeader(const QStringList& titles)
{
    std::vector<SheetColumn> columns;
    int known = 0;
    bool namesGpu = false;
    for (const QString& title : titles.mid(0, mostSheetColumns)) {
        const SheetField field = columns.emplace_back(sheetColumn(title)).field;
        known += field == SheetField::None ? 0 : 1;
        namesGpu = namesGpu || field == SheetField::Gpu || field == SheetField::Gpus;
        if (title.contains(u"Persistence") || title.contains(u"PID")
            || title.contains(u"memory.total", Qt::CaseInsensitive))
            return {};
    }
    return namesGpu && known >= 2 ? columns : std::vector<SheetColumn>();
}

bool endsInsideQuotes(const QString& line, QChar delimiter, bool inside)
{
    bool atStart = !inside;
    for (const QChar c : line) {
        const bool toggles = c == '"' && (inside || atStart);
        inside = inside != toggles;
        atStart = !inside && (toggles || c == delimiter || (atStart && c.isSpace()));
    }
    return inside;
}

Result<Sheet> findSheet(const QString& text)
{
    constexpr qsizetype lastHeaderLine = 50;
    const QStringList lines = text.split('\n');
    Sheet sheet;
    qsizetype at = 0;
    for (; at < std::min(lines.size(), lastHeaderLine) && sheet.columns.empty(); ++at) {
        for (const QChar delimiter : {QChar('\t'), QChar(';'), QChar(','), QChar('|'), alignedColumns}) {
            if (sheet.columns.empty() && lines[at].size() <= longestSourceLine && !lines[at].startsWith(u"# ")) {
                sheet.columns = columnsOfHeader(cellsOfRow(lines[at], delimiter));
                sheet.delimiter = delimiter;
            }
        }
    }
    for (qsizetype cells = 0; at < lines.size() && !sheet.columns.empty(); ++at) {
        const Count first = at + 1;
        QString row = lines[at];
        for (bool open = endsInsideQuotes(row, sheet.delimiter, false); open;) {
            if (++at == lines.size())
                return fail(Tr::tr("line %1: a quotation mark is never closed.").arg(first));
            row += ' ' + lines[at];
            open = endsInsideQuotes(lines[at], sheet.delimiter, true);
        }
        if (std::ranges::none_of(row, [](QChar c) { return c.isLetterOrNumber(); }) || row.startsWith('#'))
            continue;
        if (row.size() > longestSourceLine)
            return failIn(Tr::tr("line %1").arg(first),
                          {Tr::tr("longer than the limit of %1.").arg(formatBytes(Bytes{longestSourceLine}))});
        sheet.rows.push_back({first, cellsOfRow(row, sheet.delimiter)});
        cells += sheet.rows.back().cells.size();
        if (cells > mostSourceCells)
            return fail(Tr::tr("it has more than %1 values.").arg(formatCount(mostSourceCells)));
        if (std::ssize(sheet.rows) > mostNodes)
            return fail(Tr::tr("it names more than %1 nodes.").arg(formatCount(mostNodes)));
    }
    return sheet;
}

bool isTextField(SheetField field)
{
    return field == SheetField::None || field == SheetField::Name || field == SheetField::Gpu
        || field == SheetField::Simd || field == SheetField::Link;
}

bool isBlankCell(const QString& cell)
{
    static const QStringList blanks{"",     "-",    "–",    "—",   "?",       "n/a", "na",
                                    "#n/a", "none", "null", "nan", "unknown", "tbd"};
    return blanks.contains(cell, Qt::CaseInsensitive);
}

// "GPUs" may head names, and "GPU" counts.
void sortGpuColumns(Sheet& sheet)
{
    for (qsizetype at = 0; at < std::ssize(sheet.columns); ++at) {
        SheetField& field = sheet.columns[at].field;
        if (field != SheetField::Gpu && field != SheetField::Gpus)
            continue;
        const auto isName = [&](const SheetRow& row) {
            const QString cell = row.cells.value(at);
            return !isBlankCell(cell)
                && (!gpusNamed(cell).empty() || !sheetNumber(cell, {.field = SheetField::Gpus}, QChar('.')));
        };
        const auto names = std::ranges::count_if(sheet.rows, isName);
        if (field == SheetField::Gpu ? names == 0 : names * 2 > std::ssize(sheet.rows))
            field = names == 0 ? SheetField::Gpus : SheetField::Gpu;
    }
    // "Model" beside "GPU" is the server's.
    if (std::ranges::count(sheet.columns, SheetField::Gpu, &SheetColumn::field) > 1) {
        for (SheetColumn& column : sheet.columns) {
            if (column.title.compare(u"model", Qt::CaseInsensitive) == 0)
                column.field = SheetField::None;
        }
    }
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

// "4x A100 80GB", "RTX 4090 × 2"
SeenGpu gpuInCell(const QString& cell)
{
    static const QRegularExpression counted(
        QStringLiteral(R"(^(?:(\d{1,3}) ?[xX×*] ?(.+)|(.+?) ?(?: [xX]|[×*]) ?(\d{1,3}))$)"));
    const auto match = counted.match(cell.left(200));
    if (!match.hasMatch() || !gpusNamed(cell).empty())
        return {.name = cell, .count = 0};
    return {.name = match.captured(2) + match.captured(3), .count = (match.captured(1) + match.captured(4)).toInt()};
}

Result<Reading> readSheetRow(const Sheet& sheet, const SheetRow& row, std::optional<QChar> mark, Findings& findings)
{
    const qsizetype width = std::ssize(sheet.columns);
    if (!row.cells.mid(width).join(QString()).isEmpty())
        return fail(Tr::tr("it has more cells than the header. Put quotes around a cell that holds the separator."));
    Reading reading;
    Plan plan;
    for (qsizetype at = 0; at < std::min(width, row.cells.size()); ++at) {
        const SheetColumn& column = sheet.columns[at];
        const QString& cell = row.cells[at];
        reading.standsAlone = reading.standsAlone || column.field == SheetField::Nodes;
        if (column.field == SheetField::None || isBlankCell(cell))
            continue;
        Result<void> set;
        if (column.field == SheetField::Name)
            reading.name = reading.name.isEmpty() ? cell : reading.name;
        else if (column.field == SheetField::Gpu)
            reading.see(0, gpuInCell(cell));
        else if (isTextField(column.field))
            set = setValue(plan, planKeyOf(column.field), cell.toLower().remove('-'));
        else if (column.field >= SheetField::Price && namesOtherCurrency(column.title + ' ' + cell))
            findings.append({&foreignPrice, {row.line}});
        else
            set =
                sheetNumber(cell.normalized(QString::NormalizationForm_KC), column, mark).and_then([&](double number) {
                    const bool isNone = number == 0 && column.field == SheetField::Gpus;
                    return isNone ? Result<void>() : setValue(plan, planKeyOf(column.field), number);
                });
        if (!set)
            return failIn(quoted(column.title), set.error());
    }
    reading.hardware = plan.hardware;
    if (const auto memory = std::exchange(reading.hardware.gpu.memory, std::nullopt))
        reading.see(0, {.total = memory, .count = 0});
    if (reading.hardware.nodes == 1)
        reading.hardware.nodes.reset();
    return reading;
}

} // namespace

Result<std::vector<Reading>> readSheet(const QString& text, Findings& findings)
{
    static const QRegularExpression sumRow(QStringLiteral("^(?:(?:grand |sub)?totals?|sum|summe|gesamt|合计):?$"),
                                           QRegularExpression::CaseInsensitiveOption);
    auto sheet = findSheet(text);
    if (!sheet)
        return fail(sheet.error());
    std::vector<Reading> readings;
    if (sheet->columns.empty())
        return readings;
    QStringList titles;
    for (const SheetColumn& column : sheet->columns)
        titles << column.title;
    std::erase_if(sheet->rows, [&](const SheetRow& row) {
        return row.cells == titles
            || sumRow.match(row.cells.front().isEmpty() ? row.cells.value(1) : row.cells.front()).hasMatch();
    });
    sortGpuColumns(*sheet);
    const auto mark = decimalMarkOf(*sheet);
    for (const SheetRow& row : sheet->rows) {
        // A remark has one cell.
        const bool isRemark = row.cells.size() - row.cells.count(QString()) < 2;
        const auto reading = isRemark ? Reading() : readSheetRow(*sheet, row, mark, findings);
        if (!reading)
            return failIn(Tr::tr("line %1").arg(row.line), reading.error());
        if (reading->gpus.empty() && !reading->hardware.gpusPerNode)
            findings.append({&unreadRow, {row.line, quoted(row.cells.join(' ').simplified())}});
        else
            readings.push_back(*reading);
    }
    QStringList unread;
    for (const SheetColumn& column : sheet->columns) {
        if (column.field == SheetField::None && !column.title.isEmpty())
            unread << quoted(column.title);
    }
    if (!unread.isEmpty() && !readings.empty())
        findings.append({&unreadColumns, {unread.join(", ")}});
    return readings;
}

} // namespace headroom
