#pragma once

#include "core/base/result.h"
#include "core/base/units.h"

#include <functional>

class QIODevice;

namespace headroom {

inline constexpr Bytes logLimit = GiB;
inline constexpr Bytes pipedLogLimit = MiB * 256; // a pipe shows its size only as it is read
// Text up to this size is read as it is. Longer text is condensed.
inline constexpr Bytes wholeTextLimit = KiB * 512;

// Asked between chunks; true gives up.
using StopCheck = std::function<bool()>;
// Asked of the start of a long text; true keeps all of it, up to documentLimit.
using DocumentCheck = std::function<bool(const QString& start)>;

// Reads a log in one pass and bounded memory. Of lines that differ only in their numbers (progress bars, losses) it
// keeps the first few and the last. Of what remains it keeps the start, the end, and the lines that speak of trouble.
Result<QString> readLog(QIODevice& device, const StopCheck& stop = {}, const DocumentCheck& isDocument = {});
// The same for text that is in memory already.
Result<QString> condenseLog(const QString& text);

tl::unexpected<Error> documentTooLarge();

} // namespace headroom
