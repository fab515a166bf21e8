#pragma once

#include "core/import/facts.h"
#include "core/import/import.h"

namespace headroom {

// Reads every source into one set of facts. Text that says nothing is no error here.
Result<Facts> gatherFacts(const std::vector<Source>& sources);

// From facts to a plan that resolves once it has a model and a GPU, with the findings that apply to it.
Result<Imported> assemblePlan(Facts& facts, const ImportOptions& options);

} // namespace headroom
