#pragma once

#include "core/base/result.h"

#include <QByteArray>

namespace headroom {

// Users' bytes as text: UTF-8, or what a byte-order mark says. The result has passed normalizedText().
Result<QString> decodeText(const QByteArray& bytes);

// Lines end in "\n"; a lone carriage return, as progress bars write, becomes one too. Binary data is refused.
Result<QString> normalizedText(QString text);

// Bytes that do not decode become U+FFFD. They do no harm until they reach something that is kept.
inline bool hasUndecodedBytes(QStringView text)
{
    return text.contains(QChar::ReplacementCharacter);
}

inline QString withoutUndecodedBytes(QString text)
{
    return text.replace(QChar::ReplacementCharacter, '?');
}
// Refuses such text, and says how to save the file.
Result<void> checkDecoded(const QString& text);

// Without a terminal's colour codes, other control characters, and half surrogate pairs, which patterns refuse.
QString withoutColourCodes(const QString& text);

// Users' text, made short and printable for an error message, in quotes.
QString quoted(const QString& text);

} // namespace headroom
