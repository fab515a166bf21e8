#include "core/speed/speed.h"

namespace headroom {

// Matrix products at the GPU's peak only, until the step-time model is in.
Speed estimateSpeed(const Run& run)
{
    const double tokens =
        run.workload.meanSeqLen * static_cast<double>(run.training.microBatch * run.training.gradAccum);
    Speed speed;
    speed.step =
        Seconds{6 * static_cast<double>(run.shape().parameters()) * tokens / (run.hardware.gpu.halfTflops * 1e12)};
    speed.tokensPerSecondPerGpu = tokens / speed.step.count;
    speed.parts[Bottleneck::Compute] = speed.step;
    if (run.totalSteps)
        speed.total = speed.step * static_cast<double>(*run.totalSteps);
    return speed;
}

} // namespace headroom
