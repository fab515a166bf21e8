#include "core/base/format.h"
#include "core/base/text.h"
#include "core/base/tr.h"
#include "core/inventory/figures.h"
#include "core/inventory/sheet.h"

#include <QRegularExpression>

// The header and the rows of a spreadsheet saved as CSV, copied from its cells, or typed as a Markdown table.
namespace headroom {
namespace {

constexpr qsizetype maxSheetColumns = 500;
constexpr QChar alignedColumns = u' ';

QStringList cellsOfRow(const QString& row, QChar delimiter)
{
    static const QRegularExpression gap(QStringLiteral(R"(\s{2,})"));
    return delimiter == alignedColumns ? row.trimmed().split(gap) : splitCells(row, delimiter);
}

// A sheet's header has a GPU column and at least one other known column. The tools' own tables are rejected.
std::vector<SheetColumn> columnsOfHeader(const QStringList& titles)
{
    std::vector<SheetColumn> columns;
    int known = 0;
    bool namesGpu = false;
    for (const QString& title : titles.mid(0, maxSheetColumns)) {
        const SheetField field = columns.emplace_back(sheetColumn(title)).field;
        known += field == SheetField::None ? 0 : 1;
        namesGpu = namesGpu || field == SheetField::Gpu || field == SheetField::Gpus || field == SheetField::AllGpus;
        if (title.contains(u"PID") || title.contains(u"memory.total", Qt::CaseInsensitive) || title == "market_name")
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

// "# GPUs" is a title, and "#1" a machine's name.
bool isSheetComment(const QString& line)
{
    static const QRegularExpression comment(
        QStringLiteral(R"(^#(?![\d,;\t]| ?(?:of )?(?:gpus?|cards|nodes) ?(?:per node)?[,;\t]))"),
        QRegularExpression::CaseInsensitiveOption);
    return line.startsWith('#') && comment.match(line).hasMatch();
}

// A title may hold a line break, in quotes. `at` moves to the header's last line.
std::vector<SheetColumn> headerAt(const QStringList& lines, qsizetype& at, QChar delimiter)
{
    constexpr qsizetype maxHeaderLines = 40;
    QString header = lines[at];
    qsizetype last = at;
    for (bool open = endsInsideQuotes(header, delimiter, false);
         open && last + 1 < std::min(lines.size(), at + maxHeaderLines) && header.size() <= longestSourceLine;) {
        header += ' ' + lines[++last];
        open = endsInsideQuotes(lines[last], delimiter, true);
    }
    if (header.size() > longestSourceLine || (header.startsWith(u"# ") && isSheetComment(header)))
        return {};
    auto columns = columnsOfHeader(cellsOfRow(header, delimiter));
    at = columns.empty() ? at : last;
    return columns;
}

// Fails on a header that did not decode. Its titles are unreadable, so it is recognised by the next row, which has as
// many cells and names a GPU.
Result<void> checkHeaderDecoded(const QStringList& lines, qsizetype at)
{
    if (!hasUndecodedBytes(lines[at]) || lines[at].size() > longestSourceLine || isSheetComment(lines[at]))
        return {};
    const QChar delimiter = delimiterOf(lines[at]);
    const QStringList titles = splitCells(lines[at], delimiter);
    const QStringList below = splitCells(lines.value(at + 1).left(longestSourceLine), delimiter);
    const bool namesGpu =
        std::ranges::any_of(below, [](const QString& cell) { return !gpusNamed(gpuInCell(cell).name).empty(); });
    if (titles.size() < 2 || titles.size() != below.size() || !namesGpu)
        return {};
    return failIn(Tr::tr("line %1").arg(at + 1), checkDecoded(lines[at]).error());
}

} // namespace

Result<Sheet> findSheet(const QString& text, AlignedColumns aligned)
{
    constexpr qsizetype lastHeaderLine = 50;
    const QStringList lines = (text.contains(QChar(0x1b)) ? withoutColourCodes(text) : text).split('\n');
    Sheet sheet;
    qsizetype at = 0;
    for (; at < std::min(lines.size(), lastHeaderLine) && sheet.columns.empty(); ++at) {
        sheet.headerLine = at + 1;
        // Aligned words between "|" characters are a tool's table, not a sheet.
        const bool mayAlign = aligned == AlignedColumns::Read && !lines[at].contains('|');
        for (const QChar delimiter : {QChar('\t'), QChar(';'), QChar(','), QChar('|'), alignedColumns}) {
            if (sheet.columns.empty() && (mayAlign || delimiter != alignedColumns)) {
                sheet.columns = headerAt(lines, at, delimiter);
                sheet.delimiter = delimiter;
            }
        }
        if (!sheet.columns.empty())
            continue;
        if (const auto decoded = checkHeaderDecoded(lines, at); !decoded)
            return fail(decoded.error());
        sheet.remarks.push_back({at + 1, {lines[at].left(longestSourceLine)}});
    }
    for (qsizetype cells = 0; at < lines.size() && !sheet.columns.empty(); ++at) {
        const Count first = at + 1;
        QString row = lines[at];
        if (isSheetComment(row)) {
            sheet.remarks.push_back({first, {row.left(longestSourceLine)}});
            continue;
        }
        for (bool open = endsInsideQuotes(row, sheet.delimiter, false); open;) {
            if (++at == lines.size())
                return fail(Tr::tr("line %1: a quotation mark is never closed.").arg(first));
            row += ' ' + lines[at];
            open = endsInsideQuotes(lines[at], sheet.delimiter, true);
        }
        if (std::ranges::none_of(row, [](QChar c) { return c.isLetterOrNumber(); })) {
            if (std::ranges::any_of(row, [](QChar c) { return c.unicode() > 127; })) // such as "€" under a title
                sheet.remarks.push_back({first, {row.remove(sheet.delimiter).left(longestSourceLine)}});
            continue;
        }
        if (row.size() > longestSourceLine)
            return failIn(Tr::tr("line %1").arg(first),
                          {Tr::tr("longer than the limit of %1.").arg(formatBytes(Bytes{longestSourceLine}))});
        sheet.rows.push_back({first, cellsOfRow(row, sheet.delimiter)});
        cells += sheet.rows.back().cells.size();
        if (cells > maxSourceCells)
            return fail(Tr::tr("it has more than %1 values.").arg(formatCount(maxSourceCells)));
        if (std::ssize(sheet.rows) > maxNodes)
            return fail(Tr::tr("it names more than %1 nodes.").arg(formatCount(maxNodes)));
    }
    return sheet;
}

} // namespace headroom
