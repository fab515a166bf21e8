#pragma once

#include "core/speed/rates.h"

namespace headroom {

// The parameters that a step's passes use. The towers are held, but never run.
inline ModuleParameters runningParameters(const ParameterTally& tally)
{
    ModuleParameters running = tally.all;
    running.add(tally.towers, -1);
    return running;
}

// All the passes of one micro-batch, on one GPU.
struct MicroBatch {
    Seconds kernels;
    double launches = 0; // operations that Python dispatches
    double tokens = 0; // of the pass with gradients
    double forwardPasses = 0; // with recomputation, and the passes without gradients
};

MicroBatch computeMicroBatch(const Run& run, const Step& step, const GpuRates& rates, const Calibration& calibration);

} // namespace headroom
