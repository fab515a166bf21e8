#pragma once

#include "core/base/json.h"

// More of parseJson(), for readers of text that may not be one JSON document.
namespace headroom {

// The keys of the errors for a document that is past a limit, and for one that is right as far as it goes.
inline constexpr QLatin1String pastLimitKey("(past a limit)");
inline constexpr QLatin1String cutShortKey("(cut short)");

// parseJson() refuses a string with bytes that did not decode. This leaves the check to whoever keeps a part.
Result<Json> parseJsonAsIs(const QString& text);

// Whether the text starts with a brace, after any comments.
bool opensJsonObject(const QString& text);

} // namespace headroom
