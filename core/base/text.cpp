#include "core/base/text.h"

#include "core/base/tr.h"

#include <QStringDecoder>

#include <algorithm>
#include <array>

namespace headroom {
namespace {

constexpr qsizetype sniffedLength = 4096;

bool looksBinary(QStringView start)
{
    const auto isControl = [](QChar c) { return c.unicode() < 7 || (c.unicode() > 13 && c.unicode() < 26); };
    return std::count_if(start.begin(), start.end(), isControl) * 50 > start.size();
}

// A stray byte in real UTF-8 must not turn the rest into Latin-1.
bool mostlyUndecoded(const QString& text)
{
    const auto wide = std::count_if(text.begin(), text.end(), [](QChar c) { return c.unicode() > 127; });
    return text.count(QChar::ReplacementCharacter) * 2 > wide;
}

} // namespace

// UTF-16 with no mark shows as a zero in every other byte.
QStringConverter::Encoding encodingOf(const QByteArray& bytes)
{
    if (const auto marked = QStringConverter::encodingForData(bytes))
        return *marked;
    const qsizetype length = std::min(bytes.size(), sniffedLength);
    std::array<qsizetype, 2> zeros{};
    for (qsizetype i = 0; i < length; ++i)
        zeros[i % 2] += bytes[i] == 0 ? 1 : 0;
    if (zeros[1] > length / 4 && zeros[0] <= zeros[1] / 8)
        return QStringConverter::Utf16LE;
    if (zeros[0] > length / 4 && zeros[1] <= zeros[0] / 8)
        return QStringConverter::Utf16BE;
    return QStringConverter::Utf8;
}

Result<QString> decodeText(const QByteArray& bytes)
{
    const auto encoding = encodingOf(bytes);
    QStringDecoder decoder(encoding);
    QString text = decoder(bytes);
    if (looksBinary(QStringView(text).left(sniffedLength)))
        return fail(Tr::tr("this is binary data, not text."));
    if (encoding == QStringConverter::Utf8 && decoder.hasError() && mostlyUndecoded(text))
        text = QString::fromLatin1(bytes);
    if (text.contains('\r'))
        text.replace(QStringLiteral("\r\n"), QStringLiteral("\n")).replace('\r', '\n');
    return text;
}

QString quoted(const QString& text)
{
    constexpr qsizetype longest = 80;
    QString shown = text.size() > longest ? text.left(longest) + QStringLiteral("…") : text;
    std::replace_if(shown.begin(), shown.end(), [](QChar c) { return c.category() == QChar::Other_Control; }, ' ');
    return '"' + shown + '"';
}

} // namespace headroom
