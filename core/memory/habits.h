#pragma once

#include "core/memory/behaviour.h"
#include "core/plan/run.h"

// What the frameworks make of a run's settings. Memory, step time, exports and advice all ask here, so that they agree.
namespace headroom {

inline constexpr Bytes fp32Size{4};
inline constexpr Bytes halfSize{2};
inline constexpr Bytes maskSize{1};

constexpr Bytes sizeOf(DType type)
{
    return type == DType::Fp32 ? fp32Size : halfSize;
}

// Of the chunked loss, as torchtune's CEWithChunkedOutputLoss has it.
inline constexpr double lossChunks = 8;

// Where the bundle's script gathers a model piece by piece, it writes a file whenever it holds this much.
inline constexpr Bytes modelFileSize{2e9};

// What from_pretrained is asked for. Beside quantised matrices, that is the type of everything else.
inline DType loadedType(const Run& run)
{
    return isQuantized(run.training.weights) ? run.training.precision : run.training.weights;
}

// transformers skips zero.Init for a quantised model.
inline bool usesZeroInit(const Run& run)
{
    return run.isZero3() && run.strategy.shardedLoad && !isQuantized(run.training.weights) && !run.dequantizes();
}

// FSDP gathers 16-bit weights from shards that may be wider.
inline bool hasFsdpMixedPrecision(const Run& run)
{
    const auto& training = run.training;
    return run.isFsdp() && training.precision != DType::Fp32 && (training.autocast || training.weights == DType::Fp32);
}

// Liger's kernels, or those that torch.compile makes.
inline bool fusesKernels(const Run& run)
{
    return run.training.liger || run.training.compile;
}

inline bool offloads(const Run& run)
{
    return run.optimizerOnHost() || run.strategy.offloadParam != Offload::None;
}

inline bool honoursSyncEachBatch(const Run& run)
{
    return run.software.trainer != Trainer::Transformers || Behaviour(run.software).trainerSyncsEachBatch();
}

// Whether DDP or FSDP keeps whole gradients, unreduced, until a step's last micro-batch.
inline bool defersReduction(const Run& run)
{
    const bool inert = run.strategy.engine == Engine::Fsdp2 && run.software.trainer == Trainer::Transformers
        && !Behaviour(run.software).fsdp2HonoursNoSync();
    return !run.isDeepSpeed() && !inert && !(run.strategy.syncEachBatch && honoursSyncEachBatch(run));
}

// torch FullyShardedDataParallel's cpu_offload: outside no_sync, each micro-batch's gradient replaces the last.
inline bool reducingLosesGradients(const Run& run)
{
    return run.strategy.engine == Engine::Fsdp && run.strategy.offloadParam != Offload::None;
}

// Whether an engine, with the run's software and under mixed precision, makes an fp32 copy of 16-bit weights.
inline bool makesMasterWeights(Engine engine, const Run& run)
{
    const Behaviour behaviour(run.software);
    const bool upcasts =
        engine == Engine::Fsdp ? behaviour.fsdp1Upcasts() : engine == Engine::Fsdp2 && behaviour.fsdp2Upcasts();
    return engine == Engine::DeepSpeed || (upcasts && run.software.trainer == Trainer::Transformers);
}

// Whether what is trained is updated in fp32. Adapters have a setting of their own.
inline bool keepsMasterWeights(const Run& run)
{
    return run.isLora() || run.isDeepSpeed() || run.training.weights == DType::Fp32
        || (run.training.autocast && makesMasterWeights(run.strategy.engine, run));
}

// The GPUs that reduce gradients together, and that a sharding engine spreads the state over.
inline Count shardingGroup(const Run& run)
{
    const Count gpus = run.strategy.sharding == Sharding::HybridShard ? run.hardware.gpusPerNode : run.gpus();
    return std::max<Count>(1, gpus / run.modelParallel());
}

// As gradients are reduced: DDP in the trained weights' own type, the others in the precision.
inline Bytes gradientSize(const Run& run)
{
    const auto& training = run.training;
    const DType trained = run.isLora() ? training.lora.dtype : training.weights;
    return sizeOf(run.strategy.engine == Engine::Ddp ? trained : training.precision);
}

// DPO runs a pair's chosen and rejected sequences in one batch.
inline double sequencesPerMicroBatch(const Run& run)
{
    return static_cast<double>(run.training.microBatch * (run.training.objective == Objective::Dpo ? 2 : 1));
}

// Whether DPO's reference makes a forward pass for each micro-batch.
inline bool runsReference(const Run& run)
{
    return run.training.objective == Objective::Dpo && run.training.reference != Reference::Precomputed;
}

inline bool copiesReference(const Run& run)
{
    return run.training.objective == Objective::Dpo && run.training.reference == Reference::Copy;
}

} // namespace headroom
