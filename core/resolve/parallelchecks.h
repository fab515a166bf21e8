#pragma once

#include "core/plan/run.h"

namespace headroom {

// The rules of sequence, tensor and expert parallelism, and the combinations that the replay does not follow.
void checkParallelism(Run& run);

} // namespace headroom
