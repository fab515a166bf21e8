#pragma once

#include "core/plan/run.h"

// What a run's engine does with its state, as far as step time and advice need to know.
namespace headroom {

inline bool offloads(const Run& run)
{
    return run.optimizerOnHost() || run.strategy.offloadParam != Offload::None;
}

// transformers Trainer._inner_training_loop ignores the setting from 4.46 until 5.3.
inline bool honoursSyncEachBatch(const Run& run)
{
    const auto& software = run.software;
    return software.trainer != Trainer::Transformers
        || (software.accelerate >= Version{0, 28}
            && (software.transformers < Version{4, 46} || software.transformers >= Version{5, 3}));
}

// Whether DDP or FSDP keeps whole gradients, unreduced, until a step's last micro-batch.
inline bool defersReduction(const Run& run)
{
    // accelerate Accelerator.no_sync does nothing for FSDP2 before 1.11.
    const bool inert = run.strategy.engine == Engine::Fsdp2 && run.software.trainer == Trainer::Transformers
        && run.software.accelerate < Version{1, 11};
    return !run.isDeepSpeed() && !inert && !(run.strategy.syncEachBatch && honoursSyncEachBatch(run));
}

// accelerate Accelerator.prepare_model casts FSDP's trainable shards to fp32 under mixed precision.
inline bool accelerateUpcasts(const Run& run)
{
    return run.software.trainer == Trainer::Transformers && run.software.accelerate >= Version{0, 30};
}

// Whether what is trained is updated in fp32. Adapters have a setting of their own.
inline bool keepsMasterWeights(const Run& run)
{
    return run.isLora() || run.isDeepSpeed() || run.training.weights == DType::Fp32
        || (run.isFsdp() && run.training.autocast && accelerateUpcasts(run));
}

// The GPUs that reduce gradients together, and that a sharding engine spreads the state over.
inline Count shardingGroup(const Run& run)
{
    const Count gpus = run.strategy.sharding == Sharding::HybridShard ? run.hardware.gpusPerNode : run.gpus();
    return std::max<Count>(1, gpus / run.strategy.tensorParallel);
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
