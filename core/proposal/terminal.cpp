#include "core/proposal/document.h"

// The first page, as plain text.
namespace headroom {
namespace {

QString summaryOfTable(const block::Table& table)
{
    QList<qsizetype> widths(std::ssize(table.columns), 0);
    for (const QStringList& row : table.rows) {
        for (qsizetype at = 0; at < row.size(); ++at)
            widths[at] = std::max(widths[at], row[at].section('\n', 0, 0).size());
    }
    QStringList lines;
    for (const QStringList& row : table.rows) {
        QString line;
        for (qsizetype at = 0; at < row.size(); ++at) {
            const QString cell = row[at].section('\n', 0, 0);
            line +=
                "  " + (table.columns[at].figures ? cell.rightJustified(widths[at]) : cell.leftJustified(widths[at]));
        }
        lines << line;
    }
    return lines.join('\n');
}

} // namespace

QString toSummary(const Document& document)
{
    QStringList lines;
    for (const DocumentBlock& part : document.blocks) {
        if (const auto* heading = std::get_if<block::Heading>(&part)) {
            lines << '\n' + heading->text;
        } else if (const auto* paragraph = std::get_if<block::Paragraph>(&part)) {
            lines << paragraph->text;
        } else if (const auto* bullets = std::get_if<block::Bullets>(&part)) {
            lines << "  - " + bullets->items.join("\n  - ");
        } else if (const auto* table = std::get_if<block::Table>(&part)) {
            lines << summaryOfTable(*table);
        } else if (const auto* decision = std::get_if<block::Decision>(&part)) {
            lines << '\n' + decision->label + ": " + decision->sentence
                  << "  " + QString(decision->detail).replace('\n', "\n  ");
            for (const auto& [label, value, remark] : decision->figures)
                lines << QStringLiteral("  %1: %2 (%3)").arg(label, value, remark);
        } else if (std::holds_alternative<block::Signatures>(part)) {
            break;
        }
    }
    return lines.join('\n');
}

} // namespace headroom
