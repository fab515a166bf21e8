#pragma once

#include "core/memory/behaviour.h"
#include "core/plan/run.h"

// What a run's engine does with its state, as far as step time and advice need to know.
namespace headroom {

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
    return Bytes{(run.strategy.engine == Engine::Ddp ? trained : training.precision) == DType::Fp32 ? 4.0 : 2.0};
}

// DPO runs a pair's chosen and rejected sequences in one batch.
inline double sequencesPerMicroBatch(const Run& run)
{
    return static_cast<double>(run.training.microBatch * (run.training.objective == Objective::Dpo ? 2 : 1));
}

} // namespace headroom
