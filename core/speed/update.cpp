#include "core/memory/habits.h"
#include "core/speed/assumptions.h"
#include "core/speed/transfers.h"

namespace headroom {
namespace {

// Reads and writes of each parameter's worth of state, and operations for each tensor.
std::pair<double, double> optimizerWork(Optimizer effectiveOptimizer)
{
    switch (effectiveOptimizer) {
    case Optimizer::AdamW: return {20, 0.5};
    case Optimizer::AdamWLoop: return {20, 9};
    case Optimizer::AdamWFused: return {7, 0.3};
    case Optimizer::AdamW8bit:
    case Optimizer::PagedAdamW8bit:
    case Optimizer::PagedAdamW: return {12, 6}; // bitsandbytes synchronises after each tensor
    case Optimizer::Adafactor: return {36, 25};
    case Optimizer::Sgd: return {3, 0.3};
    case Optimizer::SgdMomentum: return {8, 0.3};
    case Optimizer::Lion: break;
    }
    return {12, 6};
}

Seconds gpuStepTime(const Run& run, const ModelLoad& model, double elements, const GpuRates& rates,
                    const Calibration& calibration)
{
    constexpr double clipping = 3;
    constexpr double zeroCopies = 20; // bytes: flattening, the fp32 cast and back, and the norm in fp64
    const auto [passes, operations] = optimizerWork(run.effectiveOptimizer);
    const double size = keepsMasterWeights(run) ? 4 : 2;
    const double bytes = (passes + clipping) * size + (run.isDeepSpeed() ? zeroCopies : 0);
    // Each further micro-batch is added to the gradients.
    const double accumulation = static_cast<double>(run.training.gradAccum - 1) * 3 * gradientSize(run).count;
    const double launches = model.trainableTensors * (run.isDeepSpeed() ? 4 : operations + 1);
    return Seconds{std::max(elements * (bytes + accumulation) / (rates.bandwidth * calibration.bandwidthShare),
                            launches * calibration.launchSeconds)};
}

void addHostTraffic(Transfers& transfers, const Run& run, const MicroBatch& batch, double onHost, double shards)
{
    const auto& strategy = run.strategy;
    const auto batches = static_cast<double>(run.training.gradAccum);
    const double rate = hostCopyRate(run, strategy.pinMemory || run.isFsdp());
    const double drive = 1e9 * nvmeGbS(run) / static_cast<double>(run.hardware.gpusPerNode);
    if (run.optimizerOnHost()) {
        // Gradients go down in fp32. DeepSpeed fetches the running sum for each further micro-batch and sends it back.
        const double sums = run.isDeepSpeed() ? (strategy.zeroStage == 1 ? 0 : batches - 1)
            : defersReduction(run)            ? 0
                                              : batches - 1;
        const double weightsBack = strategy.offloadParam == Offload::None ? 2 : 0;
        transfers.serial[Bottleneck::Pcie] += Seconds{onHost * (4 + 4 * sums + weightsBack) / rate};
    }
    // The master weights, the moments and the gradients are written and read back.
    if (run.isZero3() && strategy.offloadOptimizer == Offload::Nvme)
        transfers.serial[Bottleneck::Nvme] += Seconds{onHost * 2 * 16 / drive};
    if (strategy.offloadParam == Offload::None)
        return;
    const double fetched = 2 * batch.model.weights.count / shards; // for forward, and again for backward
    transfers.eachBatch[Bottleneck::Pcie] += Seconds{fetched / rate};
    if (strategy.offloadParam == Offload::Nvme) {
        transfers.eachBatch[Bottleneck::Nvme] += Seconds{fetched / drive};
        transfers.serial[Bottleneck::Nvme] += Seconds{2 * batch.model.trainable / shards / drive};
    }
}

} // namespace

void addUpdate(Transfers& transfers, const Run& run, const MicroBatch& batch, const GpuRates& rates,
               const Calibration& calibration)
{
    const bool sharded = run.strategy.zeroStage > 0 || run.strategy.sharding != Sharding::NoShard;
    const double shards = sharded ? static_cast<double>(shardingGroup(run)) : 1;
    // A sharding engine already spreads the experts over all the GPUs.
    const double elsewhere = sharded ? 0 : expertsElsewhere(run);
    const double elements = (batch.model.trainable - batch.model.trainableExperts * elsewhere) / shards;
    const double onHost = run.optimizerOnHost() ? elements * run.strategy.offloadRatio : 0;
    transfers.serial[Bottleneck::Compute] += gpuStepTime(run, batch.model, elements - onHost, rates, calibration);
    if (offloads(run)) {
        transfers.serial[Bottleneck::CpuOptimizer] += Seconds{onHost / cpuStepRate(run, calibration)};
        addHostTraffic(transfers, run, batch, onHost, shards);
    }
    if (run.training.checkpointing == Checkpointing::Offload) {
        // Each layer's input, down and up again.
        const double each = run.training.precision == DType::Fp32 ? 4 : 2;
        const double bytes = 2 * each * batch.tokens * static_cast<double>(run.shape().hidden * run.shape().layers);
        transfers.eachBatch[Bottleneck::Pcie] += Seconds{bytes / hostCopyRate(run, true)};
    }
}

} // namespace headroom
