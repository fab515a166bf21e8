#pragma once

#include "core/base/result.h"

#include <QByteArray>
#include <QStringConverter>

namespace headroom {

// Users' bytes as text: UTF-8, UTF-16 or UTF-32 with or without a mark, else Latin-1. Lines end in "\n";
// a lone carriage return, as progress bars write, becomes one too. Binary data is refused.
Result<QString> decodeText(const QByteArray& bytes);

// For reading in chunks: what decodeText() takes the bytes for, by their start.
QStringConverter::Encoding encodingOf(const QByteArray& bytes);

// Users' text, made short and printable for an error message, in quotes.
QString quoted(const QString& text);

} // namespace headroom
