#pragma once

#include "core/plan/run.h"

namespace headroom {

// The learning rate, its schedule and LoRA's alpha: from the plan's key, else from the DeepSpeed config or the user's
// own flag, else what suits the method.
void fillHyperparameters(const TrainingSection<Stated>& stated, Run& run);

} // namespace headroom
