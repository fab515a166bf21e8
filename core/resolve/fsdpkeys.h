#pragma once

#include "core/plan/plan.h"
#include "core/plan/run.h"

// Reading strategy.fsdp: the keys of accelerate's fsdp_config, with or without their "fsdp_" prefix.
namespace headroom {

// accelerate's numbers and FSDP2's true and false, in lower case, as a value of strategy.sharding. Null for no word.
Json shardingNamed(const QString& word);

// Copies what has a plan key of its own (version, sharding, offload, loading, checkpointing) into that key.
Result<void> adoptFsdpKeys(Plan& plan);

// Fills run.fsdp, and adds findings on unknown, deprecated and unmodelled keys.
Result<void> fillFsdpOptions(Run& run);

} // namespace headroom
