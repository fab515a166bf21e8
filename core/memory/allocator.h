#pragma once

#include "core/memory/usage.h"
#include "core/plan/run.h"

namespace headroom {

// The share of each cause of slack that stays reserved. The defaults are fitted to the reserved and device bytes of
// tests/data/evidence/runs.jsonl; the accuracy test fits them again with each source left out.
struct SlackShares {
    double otherTimes = 0.35; // blocks cached for another phase have the wrong sizes for this one
    double largest = 0.16; // the largest temporaries fragment the blocks that they use
    double streams = 1.55; // a freed block cannot be reused until its stream has finished with it
};

// The CUDA context and NCCL's buffers.
Bytes deviceOverhead(const Run& run);

// Turns allocated bytes into reserved and device bytes, with their range and the least that would do.
DeviceUsage deviceUsage(const Run& run, const Memory& memory, const SlackShares& shares = {});

} // namespace headroom
