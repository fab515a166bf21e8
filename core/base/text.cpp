#include "core/base/text.h"

#include "core/base/secrets.h"
#include "core/base/tr.h"

#include <QRegularExpression>
#include <QTextStream>

#include <algorithm>

namespace headroom {
namespace {

constexpr qsizetype sniffedLength = 4096;

bool looksBinary(QStringView start)
{
    const auto isControl = [](QChar c) { return c.unicode() < 7 || (c.unicode() > 13 && c.unicode() < 26); };
    return std::count_if(start.begin(), start.end(), isControl) * 50 > start.size();
}

} // namespace

Result<QString> decodeText(const QByteArray& bytes)
{
    // QTextStream drops an unfinished character at the very end, so one byte more is given and taken off again.
    QTextStream stream(bytes + '\n');
    QString text = stream.readAll();
    if (stream.encoding() == QStringConverter::Utf8 && text.endsWith('\n'))
        text.chop(1);
    return normalizedText(std::move(text));
}

Result<QString> normalizedText(QString text)
{
    if (looksBinary(QStringView(text).left(sniffedLength)))
        return fail(Tr::tr("this is binary data, not text. Save a workbook (.xlsx, .xls, .ods) as CSV UTF-8, and text "
                           "as UTF-8."));
    if (text.contains('\r'))
        text.replace(QStringLiteral("\r\n"), QStringLiteral("\n")).replace('\r', '\n');
    return text;
}

Result<void> checkDecoded(const QString& text)
{
    constexpr qsizetype shownBefore = 40;
    const qsizetype at = text.indexOf(QChar::ReplacementCharacter);
    if (at < 0)
        return {};
    return fail(Tr::tr("%1 has bytes that are not UTF-8. Save the file as UTF-8 (a spreadsheet as CSV UTF-8).")
                    .arg(quoted(text.mid(std::max<qsizetype>(0, at - shownBefore)))));
}

QString withoutColourCodes(const QString& text)
{
    // The escape itself is often lost, or shown as "^[", "␛" or U+FFFD.
    static const QRegularExpression colours(
        R"((?:\x1b|\^\[|\x{241b}|\x{fffd}(?=\[[\d?mAK])|\\x1b|\\033|#033)\[[\d;?]{0,20}[A-Za-z])"
        R"(|\[\d{1,2}(?:;\d{1,3}){0,4}m(?!\])|[\x00-\x08\x0e-\x1f\x{feff}\x{200b}])");
    return QString::fromUtf8(text.toUtf8()).remove(colours);
}

QString quoted(const QString& text)
{
    constexpr qsizetype longest = 80;
    QString shown = withoutSecrets(text.left(sniffedLength)); // before the cut, which may leave half of one
    if (shown.size() > longest)
        shown = shown.left(longest) + QStringLiteral("…");
    std::replace_if(shown.begin(), shown.end(), [](QChar c) { return c.category() == QChar::Other_Control; }, ' ');
    return '"' + shown + '"';
}

} // namespace headroom
