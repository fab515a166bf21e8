#include "core/rewrite/linediff.h"

#include "core/base/text.h"

#include <QRegularExpression>
#include <QStringConverter>

#include <span>

namespace headroom {
namespace {

// How many lines to skip on each side, from positions that differ, to get to the nearest line in common.
std::pair<qsizetype, qsizetype> nextInCommon(std::span<const QString> before, std::span<const QString> after)
{
    constexpr qsizetype reach = 400;
    for (qsizetype distance = 1; distance < std::min<qsizetype>(reach, std::ssize(before) + std::ssize(after));
         ++distance) {
        for (qsizetype removed = std::min<qsizetype>(distance, std::ssize(before) - 1); removed >= 0; --removed) {
            const qsizetype added = distance - removed;
            if (added < std::ssize(after) && before[removed] == after[added])
                return {removed, added};
        }
    }
    return {std::ssize(before), std::ssize(after)};
}

} // namespace

std::vector<DiffLine> diffLines(const QString& before, const QString& after)
{
    const QStringList old = before.split('\n');
    const QStringList now = after.split('\n');
    std::vector<DiffLine> lines;
    for (qsizetype i = 0, j = 0; i < old.size() || j < now.size();) {
        if (i < old.size() && j < now.size() && old[i] == now[j]) {
            lines.push_back({DiffLine::Kind::Same, old[i]});
            ++i;
            ++j;
            continue;
        }
        const auto [removed, added] = nextInCommon({old.begin() + i, old.end()}, {now.begin() + j, now.end()});
        for (const qsizetype end = i + removed; i < end; ++i)
            lines.push_back({DiffLine::Kind::Removed, old[i]});
        for (const qsizetype end = j + added; j < end; ++j)
            lines.push_back({DiffLine::Kind::Added, now[j]});
    }
    return lines;
}

QByteArray withEditedLines(const QByteArray& original, const QString& edited)
{
    static const QRegularExpression lineEnd(R"(\r\n|\r|\n)");
    static const QRegularExpression notAscii(R"([^\x00-\x7f])");
    // Without a wide encoding, each byte is kept as one character, whatever it stands for.
    const auto marked = QStringConverter::encodingForData(original);
    const bool isWide = marked && *marked != QStringConverter::Utf8;
    const auto encoding = isWide ? *marked : QStringConverter::Latin1;
    QString raw = QStringDecoder(encoding, QStringConverter::Flag::ConvertInitialBom)(original);
    QString result = raw.left(isWide ? 1 : marked ? 3 : 0);
    raw.remove(0, result.size());

    const QStringList rawLines = raw.split(lineEnd);
    QStringList endings;
    for (const auto& match : lineEnd.globalMatch(raw))
        endings << match.captured();
    const QString usual = endings.value(0, "\n");
    QString pending;
    QStringList undecoded; // the ends of removed lines, from their first byte that is not ASCII
    qsizetype index = 0;
    for (const auto& [kind, text] : diffLines(decodeText(original).value_or(QString()), edited)) {
        if (kind == DiffLine::Kind::Removed) {
            if (const QString line = rawLines.value(index++); hasUndecodedBytes(text))
                undecoded << line.mid(line.indexOf(notAscii));
            continue;
        }
        result += pending;
        pending = kind == DiffLine::Kind::Same ? endings.value(index, usual) : usual;
        if (kind == DiffLine::Kind::Same)
            result += rawLines.value(index++);
        else if (hasUndecodedBytes(text) && !undecoded.isEmpty())
            result += text.left(text.indexOf(notAscii)) + undecoded.takeFirst();
        else
            result += isWide ? text : QString::fromLatin1(text.toUtf8());
    }
    return QStringEncoder(encoding)(result);
}

} // namespace headroom
