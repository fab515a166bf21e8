#pragma once

#include "core/base/result.h"
#include "core/base/units.h"

#include <functional>

class QIODevice;

namespace headroom {

inline constexpr Bytes logLimit = GiB;
inline constexpr Bytes pipedLogLimit = MiB * 256; // lower, because a pipe's size is not known in advance
// Text up to this size is read as it is. Longer text is condensed.
inline constexpr Bytes wholeTextLimit = KiB * 512;

// Called between chunks. Returning true cancels the read.
using StopCheck = std::function<bool()>;
// Called with the start of a long text. Returning true keeps the text uncondensed, up to documentLimit.
using DocumentCheck = std::function<bool(const QString& start)>;

// Reads a log in one pass and bounded memory. Of lines that differ only in their numbers (progress bars, losses) it
// keeps the first few and the last. Of the other lines it keeps the start, the end, and those that mention an error.
Result<QString> readLog(QIODevice& device, const StopCheck& stop = {}, const DocumentCheck& isDocument = {});
// The same for text that is in memory already.
Result<QString> condenseLog(const QString& text);

tl::unexpected<Error> documentTooLarge();

} // namespace headroom
