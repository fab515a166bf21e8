#pragma once

#include "core/plan/run.h"

namespace headroom {

// Fills the LoRA settings, and matches their module names against the model as PEFT does.
Result<void> fillAdapters(const LoraSection<Stated>& stated, Run& run);

} // namespace headroom
