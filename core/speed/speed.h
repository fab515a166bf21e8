#pragma once

#include "core/plan/run.h"

namespace headroom {

enum class Bottleneck { Compute, GpuLink, Network, Pcie, CpuOptimizer, Nvme };

struct Speed {
    Seconds step; // one optimizer step, with all its micro-batches
    double tokensPerSecondPerGpu = 0;
    std::optional<Seconds> total; // where the plan gives the run's length
    std::optional<double> dollarsPerHour; // of all the nodes, where the plan gives a price
    std::optional<double> cost;
    Bottleneck bottleneck = Bottleneck::Compute;
};

Speed estimateSpeed(const Run& run);

} // namespace headroom
