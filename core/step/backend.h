#pragma once

#include "core/plan/run.h"

namespace headroom {

// What the training library does to the model. `software.trainer` chooses one.
struct Backend {
    // Whose code runs
    bool usesTrainer = false; // transformers' Trainer, with its flags, checks and defaults
    bool ownLoop = false; // a hand-written loop over transformers' model
    bool ownModelCode = false; // not transformers' model code, which the estimate follows all the same

    // Kernels
    bool fusedKernels = false; // Liger's, or those that torch.compile makes

    // Casts
    bool fp32QuantizedNorms = false; // a 4-bit model's norms stay in fp32, and the hidden states follow
    bool upcastsFsdp1 = false; // under mixed precision, the trained shards become fp32
    bool upcastsFsdp2 = false;
    bool upcastsFrozenFsdp2 = false;
    bool fp32EmbeddingState = false; // an 8-bit optimizer leaves the embeddings' state in fp32

    // Loading, checkpointing and gradients
    bool zeroFillsOtherRanks = false; // under FSDP, the ranks that load nothing allocate the model as zeros
    bool reentrantCheckpoints = false;
    bool honorsSyncEachBatch = true;
    bool honorsFsdp2NoSync = true;

    // Whether an engine makes an fp32 copy of 16-bit weights, under mixed precision.
    bool makesMasterWeights(Engine engine) const
    {
        return engine == Engine::DeepSpeed || (engine == Engine::Fsdp && upcastsFsdp1)
            || (engine == Engine::Fsdp2 && upcastsFsdp2);
    }
};

Backend backendOf(const Run& run);

} // namespace headroom
