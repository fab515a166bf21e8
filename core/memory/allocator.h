#pragma once

#include "core/memory/replay.h"

namespace headroom {

// Turns allocated bytes into reserved and device bytes, with their range and the least that would do.
DeviceUsage deviceUsage(const Replay& replay, const Memory& memory);

} // namespace headroom
