#pragma once

#include "core/memory/usage.h"
#include "core/plan/run.h"

namespace headroom {

// How much of each cause of slack stays reserved. The defaults are fitted to the reserved and device bytes of
// tests/data/evidence/runs.jsonl; the accuracy test fits them again with each source left out.
struct SlackShares {
    double otherTimes = 0.35; // blocks that serve another moment of the step have other sizes
    double largest = 0.16; // the widest temporaries split the blocks that they take
    double streams = 1.55; // copies of what is in flight wait for their stream
};

// The CUDA context and NCCL's buffers.
Bytes deviceOverhead(const Run& run);

// Turns allocated bytes into reserved and device bytes, with their range and the least that would do.
DeviceUsage deviceUsage(const Run& run, const Memory& memory, const SlackShares& shares = {});

} // namespace headroom
