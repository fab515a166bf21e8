#pragma once

#include "core/base/result.h"
#include "core/base/units.h"

#include <QByteArray>
#include <functional>
#include <vector>

class QFile;

namespace headroom {

// The largest plan, config or inventory that is read. Logs have a limit of their own.
inline constexpr Bytes documentLimit = MiB * 16;

// "-" is standard input. Errors name the file.
Result<void> openInput(const QString& path, QFile& file);
Result<QByteArray> readBytes(const QString& path);
Result<QString> readText(const QString& path);

// A line at a time, for as long as `take` says true, so that the file may have any length.
// A line past documentLimit is an error.
Result<void> readLines(const QString& path, const std::function<bool(const QString& line)>& take);

// How errors name a path: "standard input" for "-".
QString displayName(const QString& path);

enum class Overwrite { No, Yes };

// The key of the error that Overwrite::No gives.
inline constexpr QLatin1String fileExistsKey("--force");

// Atomic: after any failure the old file is still whole. A pipe or a device is written to, and never replaced.
Result<void> writeFile(const QString& path, const QByteArray& contents, Overwrite overwrite);

// For files that belong together: none is replaced until all are written.
using NamedFile = std::pair<QString, QByteArray>;
Result<void> writeFiles(const std::vector<NamedFile>& files, Overwrite overwrite);

// A file that is built into the program, such as ":/gpus.json".
QByteArray resource(const QString& path);

} // namespace headroom
