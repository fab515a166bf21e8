#pragma once

#include "core/base/result.h"
#include "core/base/units.h"

#include <QByteArray>

namespace headroom {

// The largest plan, config or inventory that is read. Logs have a limit of their own.
inline constexpr Bytes documentLimit = MiB * 16;

// "-" is standard input. Errors name the file.
Result<QByteArray> readBytes(const QString& path, Bytes limit = documentLimit);
Result<QString> readText(const QString& path, Bytes limit = documentLimit);

// How errors name a path: "standard input" for "-".
QString displayName(const QString& path);

enum class Overwrite { No, Yes };

// Atomic: after any failure the old file is still whole.
Result<void> writeFile(const QString& path, const QByteArray& contents, Overwrite overwrite);

// A file that is built into the program, such as ":/gpus.json".
QByteArray resource(const QString& path);

} // namespace headroom
