#pragma once

#include "core/plan/plan.h"
#include "core/plan/run.h"

namespace headroom {

// A plan's versions, with a default for each one that it leaves out. `gpu` is null where the plan names none yet.
Versions resolveVersions(const Plan& plan, const Gpu* gpu);

// Adds a finding for each version that Headroom does not know, and for a torch that lacks kernels for the GPU.
void checkVersions(const Plan& plan, Run& run);

} // namespace headroom
