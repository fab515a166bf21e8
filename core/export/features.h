#pragma once

#include "core/plan/run.h"

// What only some versions and engines can be told to do. Every exporter asks here, so that whatever one leaves out
// is reported as a gap.
namespace headroom {

enum class Feature {
    Fsdp2,
    HybridSharding,
    UnshardedFsdp2,
    RankZeroLoading,
    DeepSpeedAutocast,
    PureHalf,
    Ulysses,
    ContextParallel,
    DeepSpeedTensorParallel,
    DeepSpeedExpertParallel,
    SplitOnLoad,
    SplitBesideFsdp2,
    SdpaAttention,
    FlashAttention,
    Nf4,
    QuantizedShards,
    GroupedExperts,
    NewerOptimizer,
    StepInBackward,
    SelectiveCheckpoints,
    OffloadedCheckpoints,
    ChunkedLoss,
    FusedLoss,
    Compile,
    SyncEachBatch,
    SaveWeightsOnly,
    ExpandableSegments,
    Dpo,
    KeptLogits, // the last: noteMissingFeatures() counts up to it
};

// The run asks for the feature, and the exported files can say it.
bool exports(Feature feature, const Run& run);

// The run's software versions have the feature, whether or not it asks for it.
bool softwareHas(Feature feature, const Run& run);

// A finding for each feature that the run asks for in vain.
void noteMissingFeatures(const Run& run, Findings& findings);

// The script gets a hand-written loop. DPO always goes through TRL's trainer.
bool exportsLoop(const Run& run);

} // namespace headroom
