#include "core/memory/memory.h"

namespace headroom {

// Weights, gradients and moments only, until the replay is in.
Memory estimateMemory(const Run& run)
{
    const ParameterCounts counts = countParameters(run);
    const Bytes trainable{static_cast<double>(counts.trainable) / (run.isDeepSpeed() || run.isFsdp() ? run.gpus() : 1)};
    Peak peak;
    peak.parts[Part::Weights] = Bytes{2} * counts.total;
    peak.parts[Part::Gradients] = trainable * 2;
    peak.parts[Part::Optimizer] = trainable * (run.optimizerOnHost() ? 0 : 12);
    peak.total = peak.parts[Part::Weights] + peak.parts[Part::Gradients] + peak.parts[Part::Optimizer];
    Memory memory;
    memory.pools[Pool::Gpu].phases.values.fill(peak);
    memory.pools[Pool::Gpu].capacity = run.hardware.gpu.memory - run.hardware.gpuUsed;
    memory.happens.values.fill(true);
    memory.gpu = {peak.total, peak.total, peak.total, peak.total, peak.total, peak.total};
    memory.gpu.phases.values.fill(peak.total);
    return memory;
}

std::vector<Holding> explainPeak(const Run& /*run*/, Pool /*pool*/, Phase /*phase*/)
{
    return {};
}

} // namespace headroom
