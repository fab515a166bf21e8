#pragma once

#include "core/plan/run.h"

namespace headroom {

// The whole of accelerate's config file.
Json accelerateConfig(const Run& run);

// Its parallelism_config, without the keys' prefix. Empty where the GPUs form no groups.
Json parallelismSizes(const Run& run);

inline constexpr int mainPort = 29500;

} // namespace headroom
