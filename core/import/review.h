#pragma once

#include "core/import/facts.h"
#include "core/import/import.h"

namespace headroom {

// Stands in where the text names no GPU, for the answers that do not depend on which it is.
inline constexpr const char* standInGpu = "A100-SXM4-80GB";

void noteLeftOut(const Error& refusal, Facts& facts);

// Gives the imported plan the findings that apply to it. Where it is `amended`, and not a Headroom plan as it was
// saved, the keys that the rules refuse are dropped.
Result<void> addFindings(Imported& imported, Facts& facts, bool amended);

// addFindings() leaves out a value with bytes that did not decode, so that a log can still be diagnosed. This makes
// an error of it.
Result<void> checkNothingUndecoded(const Imported& imported);

} // namespace headroom
