#pragma once

#include "core/estimate/estimate.h"

namespace headroom {

// Adds a finding for what runs, but wastes memory or time or risks the result, and for each rate that was assumed.
// None of them changes the verdict.
void addAdvisories(const Run& run, Estimate& estimate);

} // namespace headroom
