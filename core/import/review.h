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

} // namespace headroom
