#pragma once

#include "core/plan/plan.h"
#include "core/plan/run.h"

namespace headroom {

// Fills in the defaults and checks the rules between keys. A plan that is wrong in itself is an error.
// One that the frameworks would reject is a Run, with a finding that says so.
Result<Run> resolve(const Plan& plan);

// The GPU alone: the catalog's, with the plan's figures over it.
Result<Gpu> resolveGpu(const GpuChoice& choice);

} // namespace headroom
