#pragma once

#include "core/plan/run.h"

// With its weights on NVMe, ZeRO-3 reads each tensor's shard into a buffer of its own, and keeps that until the
// gathered tensor is released: DeepSpeed swap_tensor/partitioned_param_swapper.py.
namespace headroom {

// Enough buffers for a run whose reuse distance is 0.
Count swapBuffersNeeded(const Run& run);

// Whether the stated buffers and reuse distance are sure to stop the run.
bool runsOutOfSwapBuffers(const Run& run);

// In elements. Stacked experts are one tensor.
Count largestTensor(const Run& run);

} // namespace headroom
