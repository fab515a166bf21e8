#pragma once

#include "core/memory/replay.h"

namespace headroom {

// The CUDA context and NCCL's buffers.
Bytes deviceOverhead(const Replay& replay);

// Turns allocated bytes into reserved and device bytes, with their range and the least that would do.
DeviceUsage deviceUsage(const Replay& replay, const Memory& memory);

} // namespace headroom
