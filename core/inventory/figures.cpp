#include "core/inventory/figures.h"

#include <QRegularExpression>

namespace headroom {

std::optional<Count> toolCount(QStringView text)
{
    const Count count = text.trimmed().toLongLong();
    return count > 0 && count < 1'000'000'000 ? std::optional(count) : std::nullopt;
}

std::optional<Bytes> toolSize(QStringView text, std::optional<Bytes> unit, double base)
{
    static const QRegularExpression form(
        QStringLiteral(R"(^(\d{1,20}(?:[.,]\d{1,20})?) ?(?:([KMGTP])(i?)[Bo]?|(B))?$)"),
        QRegularExpression::CaseInsensitiveOption);
    text = text.trimmed();
    if (text.isEmpty() || !text.front().isDigit())
        return std::nullopt;
    const auto match = form.match(text.toString());
    if (!match.hasMatch())
        return std::nullopt;
    const double number = match.captured(1).replace(',', '.').toDouble();
    if (match.capturedLength(2) > 0) {
        const auto power = static_cast<double>(QStringView(u"KMGTP").indexOf(match.captured(2).toUpper()) + 1);
        return Bytes{number * std::pow(match.capturedLength(3) > 0 ? 1024 : base, power)};
    }
    if (match.capturedLength(4) > 0)
        return Bytes{number};
    return unit ? std::optional(*unit * number) : std::nullopt;
}

std::optional<Bytes> migProfileMemory(const QString& text)
{
    static const QRegularExpression profile(QStringLiteral(R"(\dg\.(\d{1,3})gb)"));
    const int nominal = profile.match(text).captured(1).toInt();
    if (nominal == 0)
        return std::nullopt;
    // A profile's name overstates its memory. These are the A100's and H100's real sizes; others lose up to an eighth.
    constexpr std::pair<int, double> usable[] = {{5, 4.75}, {10, 9.5}, {20, 19.5}, {40, 39.25}, {80, 79}};
    const auto* known = std::ranges::find(usable, nominal, &std::pair<int, double>::first);
    return GiB * (known == std::end(usable) ? nominal * 0.875 : known->second);
}

QStringList wordsOf(const QString& line)
{
    return line.simplified().split(' ', Qt::SkipEmptyParts);
}

std::pair<QString, QString> splitAtColon(const QString& line)
{
    const auto colon = std::ranges::find_if(line, [](QChar c) { return c == ':' || c == u'：'; });
    if (colon == line.end())
        return {};
    const qsizetype at = colon - line.begin();
    return {line.left(at).trimmed(), line.mid(at + 1).trimmed()};
}

QChar delimiterOf(const QString& header)
{
    return header.contains(',') ? u',' : header.contains(';') ? u';' : u'\t';
}

QStringList splitCells(QStringView row, QChar delimiter)
{
    QStringList cells;
    QString cell;
    bool inQuotes = false;
    for (qsizetype at = 0; at < row.size(); ++at) {
        const QChar c = row[at];
        if (inQuotes && c == '"' && at + 1 < row.size() && row[at + 1] == '"')
            cell += row[++at];
        else if (c == '"' && (inQuotes || cell.isEmpty()))
            inQuotes = !inQuotes;
        else if (c == delimiter && !inQuotes)
            cells << std::exchange(cell, {}).simplified();
        else if (!c.isSpace() || !cell.isEmpty())
            cell += c;
    }
    return cells << cell.simplified();
}

} // namespace headroom
