#pragma once

#include "core/base/units.h"

#include <QStringList>

#include <optional>

// Numbers and words as tools print them.
namespace headroom {

// A positive whole number below a billion.
std::optional<Count> toolCount(QStringView text);

// Parses "503Gi", "1,0T", "46068 MiB" or "1056483912 kB". A bare number is in `unit`, and fails without one.
std::optional<Bytes> toolSize(QStringView text, std::optional<Bytes> unit = std::nullopt, double base = 1024);

// The memory of a MIG profile that is named anywhere in the text, such as "3g.40gb".
std::optional<Bytes> migProfileMemory(const QString& text);

QStringList wordsOf(const QString& line);

// The two sides of a line's first colon, trimmed. Both are empty where it has none.
std::pair<QString, QString> splitAtColon(const QString& line);

// A tool writes commas, and a spreadsheet that saved its output may have put semicolons or tabs.
QChar delimiterOf(const QString& header);

// One row of CSV, with quotes undone and cells trimmed.
QStringList splitCells(QStringView row, QChar delimiter);

} // namespace headroom
