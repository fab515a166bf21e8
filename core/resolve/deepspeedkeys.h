#pragma once

#include "core/plan/plan.h"
#include "core/plan/run.h"

// Reading strategy.deepspeed: the keys of a ds_config.json.
namespace headroom {

// Copies what has a plan key of its own (stage, offload, batch sizes, precision) into that key.
Result<void> adoptDeepSpeedKeys(Plan& plan);

// Fills run.deepspeed and run.stepper, and adds findings on unknown, deprecated and unmodelled keys.
Result<void> fillDeepSpeedOptions(const Plan& plan, Run& run);

} // namespace headroom
