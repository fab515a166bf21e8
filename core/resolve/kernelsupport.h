#pragma once

#include "core/plan/run.h"

namespace headroom {

// Turns off what the plan asks for and the libraries would not do for this model, each with a finding. The estimate
// and the exports are then of the run that really happens.
void dropUnsupportedKernels(Run& run);

} // namespace headroom
