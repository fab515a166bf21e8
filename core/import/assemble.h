#pragma once

#include "core/import/facts.h"
#include "core/import/import.h"

namespace headroom {

// Reads every source into one set of facts. A source without any facts is not an error here.
Result<Facts> gatherFacts(const std::vector<Source>& sources);

// Builds a plan and its findings from the facts. The plan resolves once it has a model and a GPU.
Result<Imported> assemblePlan(Facts& facts, const ImportOptions& options);

} // namespace headroom
