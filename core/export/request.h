#pragma once

#include "core/plan/run.h"

namespace headroom {

// What to ask a scheduler for, on each node.
struct Request {
    Count cores = 0;
    Count memoryGib = 0; // with /dev/shm, which counts against the same limit
    Count shmGib = 0;
    Count swapGib = 0; // of the node's own disk, for NVMe offload
    std::optional<Count> minutes; // where the plan gives the run's length
    QString jobName; // lower-case letters, digits and dashes
};

Request requestFor(const Run& run);

} // namespace headroom
