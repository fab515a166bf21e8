#include "core/step/backend.h"

#include "core/frameworks/needs.h"

namespace headroom {
namespace {

// The Trainer, and TRL's trainers on top of it, prepare the model through accelerate.
Backend trainerBackend(const Run& run)
{
    return {.usesTrainer = true,
            .fp32QuantizedNorms = run.has(transformers::fp32QuantizedNorms),
            .upcastsFsdp1 = run.has(accelerate::upcastsFsdp1),
            .upcastsFsdp2 = !run.has(accelerate::skipsFsdp2Upcast),
            .upcastsFrozenFsdp2 = run.has(accelerate::upcastsFrozenFsdp2),
            .fp32EmbeddingState = !run.has(transformers::eightBitEmbeddingState),
            .zeroFillsOtherRanks = run.has(transformers::zeroFillsOtherRanks),
            .honorsSyncEachBatch = run.has(accelerate::syncEachBatch) && !run.has(transformers::ignoresSyncEachBatch),
            .honorsFsdp2NoSync = run.has(accelerate::fsdp2NoSync)};
}

} // namespace

Backend backendOf(const Run& run)
{
    Backend backend;
    switch (run.software.trainer) {
    case Trainer::Transformers: backend = trainerBackend(run); break;
    case Trainer::Loop: backend.ownLoop = true; break;
    case Trainer::Other: backend.ownModelCode = true; break;
    }
    backend.fusedKernels = run.training.liger || run.training.compile;
    backend.reentrantCheckpoints = run.has(transformers::reentrantCheckpoints);
    return backend;
}

} // namespace headroom
