#pragma once

#include "core/speed/rates.h"

namespace headroom {

// The model as the engine handles it: one GPU's share under tensor parallelism, before any sharding.
struct ModelLoad {
    Bytes weights; // as they are gathered
    Bytes expertWeights; // among them
    double trainable = 0;
    double trainableExperts = 0;
    double tensors = 0;
    double trainableTensors = 0;
    double modules = 0; // that own parameters
};

// The share of the experts that a GPU never sees, under expert parallelism.
inline double expertsElsewhere(const Run& run)
{
    return 1 - 1 / static_cast<double>(run.strategy.expertParallel);
}

// One micro-batch, forward and backward, on one GPU.
struct MicroBatch {
    Seconds kernels;
    double launches = 0; // operations that Python dispatches
    double tokens = 0;
    double forwardPasses = 1; // with recomputation and DPO's reference
    ModelLoad model;
};

MicroBatch computeMicroBatch(const Run& run, const GpuRates& rates, const Calibration& calibration);

} // namespace headroom
