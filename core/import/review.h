#pragma once

#include "core/import/facts.h"
#include "core/import/import.h"

namespace headroom {

// A placeholder for when the text names no GPU. Only results that do not depend on the GPU are kept.
inline constexpr const char* standInGpu = "A100-SXM4-80GB";

void noteLeftOut(const Error& refusal, Facts& facts);

// Adds the findings that apply to the imported plan. `amended` is false only for a Headroom plan imported as it was
// saved. If it is true, invalid keys are dropped instead of failing the import.
Result<void> addFindings(Imported& imported, Facts& facts, bool amended);

// Fails if a value had bytes that did not decode. addFindings() only drops such a value, so that a log can still be
// diagnosed.
Result<void> checkNothingUndecoded(const Imported& imported);

} // namespace headroom
