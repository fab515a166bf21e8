#include "core/export/features.h"

#include "core/base/tr.h"
#include "core/memory/habits.h"

#include <tuple>

namespace headroom {
namespace {

constexpr FindingType gap(const char* key, const char* text)
{
    return {"not_exported", Severity::Warning, key, text};
}

constexpr auto needsNewer =
    gap(nullptr,
        QT_TRANSLATE_NOOP("headroom::Tr",
                          "%1 needs %2 %3 or newer, so the exported files leave it out. Upgrade, or change the plan."));
constexpr auto needsCompany =
    gap(nullptr,
        QT_TRANSLATE_NOOP("headroom::Tr",
                          "%1 can be exported only with %2, so the exported files leave it out. Change the plan, or "
                          "set it up in your own script."));

struct FeatureRule {
    bool wanted = false;
    const char* name = nullptr; // in the plan's words
    const char* lacks = nullptr; // what else the plan would have to say
    Version torch;
    Version transformers;
    Version accelerate;
    Version deepspeed;
};

const char* unless(bool present, const char* company)
{
    return present ? nullptr : company;
}

FeatureRule parallelismRule(Feature feature, const Run& run)
{
    const auto& strategy = run.strategy;
    const Attention attention = run.training.attention;
    const bool fsdp2 = strategy.engine == Engine::Fsdp2;
    const bool sft = run.training.objective != Objective::Dpo && !exportsLoop(run);
    const char* plainTraining = unless(sft, "training.objective=sft, software.trainer=transformers");
    const Count group = std::max(strategy.tensorParallel, strategy.expertParallel);
    // PEFT would size its adapters by the shards.
    const bool splitsAdapted = strategy.tensorParallel > 1 && run.isLora();
    constexpr const char* noAdapters = "training.method=full";
    switch (feature) {
    case Feature::Ulysses:
        return {.wanted = run.isDeepSpeed() && strategy.sequenceParallel > 1,
                .name = "strategy.sequence_parallel",
                .lacks = attention == Attention::Eager ? "training.attention=sdpa|flash" : plainTraining,
                .transformers = {5, 0},
                .accelerate = {1, 12},
                .deepspeed = {0, 18, 2}};
    case Feature::ContextParallel:
        return {.wanted = !run.isDeepSpeed() && strategy.sequenceParallel > 1,
                .name = "strategy.sequence_parallel",
                .lacks = !fsdp2                                                      ? "strategy.engine=fsdp2|deepspeed"
                    : attention == Attention::Eager || attention == Attention::Flash ? "training.attention=sdpa"
                                                                                     : plainTraining,
                .torch = {2, 6},
                .transformers = {4, 56},
                .accelerate = {1, 10}};
    case Feature::DeepSpeedTensorParallel:
        return {.wanted = run.isDeepSpeed() && strategy.tensorParallel > 1,
                .name = "strategy.tensor_parallel",
                .lacks = unless(!strategy.shardedLoad, "strategy.sharded_load=false"), // from_pretrained refuses both
                .transformers = {4, 51},
                .accelerate = {1, 6},
                .deepspeed = run.isZero3() ? Version{0, 19} : Version{0, 16, 4}};
    case Feature::DeepSpeedExpertParallel:
        return {.wanted = run.isDeepSpeed() && strategy.expertParallel > 1,
                .name = "strategy.expert_parallel",
                .lacks = run.isZero3() ? "strategy.zero_stage=0|1|2" // under ZeRO-3 it cannot gather a model to save
                                       : unless(run.deepspeed.namesOptimizer, "training.optimizer=adamw"),
                .transformers = {5, 0},
                .deepspeed = {0, 19, 2}};
    case Feature::SplitBesideFsdp2: // accelerate's _prepare_tp imports a class that transformers has dropped
        return {.wanted = fsdp2 && group > 1 && strategy.expertParallel == 1,
                .name = "strategy.tensor_parallel",
                .lacks = run.software.transformers >= Version{5, 1}
                    ? "strategy.engine=ddp|deepspeed, or transformers 4.57 to 5.0"
                    : splitsAdapted ? noAdapters
                                    : plainTraining,
                .transformers = {4, 57},
                .accelerate = {1, 12}};
    default: // transformers splits a model as it loads it, over all the GPUs
        return {.wanted = !run.isDeepSpeed() && group > 1 && (!fsdp2 || strategy.expertParallel > 1),
                .name = strategy.expertParallel > 1 ? "strategy.expert_parallel" : "strategy.tensor_parallel",
                .lacks = splitsAdapted
                    ? noAdapters
                    : unless(strategy.engine == Engine::Ddp && group == run.gpus() && !exportsLoop(run),
                             "strategy.engine=deepspeed, or ddp and one group of all the GPUs"),
                .torch = {2, 5},
                .transformers = {4, 57},
                .accelerate = {1, 12}};
    }
}

FeatureRule engineRule(Feature feature, const Run& run)
{
    const auto& strategy = run.strategy;
    const auto& training = run.training;
    const bool fsdp2 = strategy.engine == Engine::Fsdp2;
    switch (feature) {
    case Feature::Fsdp2:
        return {.wanted = fsdp2,
                .name = "strategy.engine=fsdp2",
                .torch = {2, 6},
                .transformers = {4, 51},
                .accelerate = {1, 6}};
    case Feature::HybridSharding:
        return {.wanted = run.isFsdp() && strategy.sharding == Sharding::HybridShard,
                .name = "strategy.sharding=hybrid_shard",
                .torch = {2, 0},
                .transformers = {4, 35},
                .accelerate = fsdp2 ? Version{1, 10} : Version{0, 21}};
    case Feature::UnshardedFsdp2:
        return {.wanted = fsdp2 && strategy.sharding == Sharding::NoShard,
                .name = "strategy.sharding=no_shard",
                .lacks = "strategy.engine=fsdp"};
    case Feature::RankZeroLoading:
        return {.wanted = run.isFsdp() && strategy.shardedLoad,
                .name = "strategy.sharded_load",
                .transformers = {4, 35},
                .accelerate = {0, 24}};
    case Feature::DeepSpeedAutocast:
        return {.wanted = run.isDeepSpeed() && training.autocast, .name = "training.autocast", .deepspeed = {0, 18, 3}};
    case Feature::PureHalf: // without autocast, the math runs in whatever the weights are
        return {.wanted = !run.isDeepSpeed() && !training.autocast && !isQuantized(training.weights),
                .name = "training.precision",
                .lacks =
                    unless(training.weights == training.precision, "training.autocast, or the same training.weights")};
    case Feature::QuantizedShards:
        return {.wanted = isQuantized(training.weights) && (run.isFsdp() || run.isZero3()),
                .name = "training.weights",
                .lacks =
                    unless(training.weights == DType::Nf4, "training.weights=nf4, or weights that are not sharded"),
                .transformers = {4, 39},
                .accelerate = {0, 28}};
    case Feature::SyncEachBatch:
        return {.wanted = strategy.syncEachBatch,
                .name = "strategy.sync_each_batch",
                .lacks = unless(!reducingLosesGradients(run) || training.gradAccum == 1,
                                "strategy.engine=fsdp2, or no offload"),
                .transformers = {4, 30}};
    case Feature::SaveWeightsOnly:
        return {.wanted = run.workload.save == Save::Weights,
                .name = "workload.save=weights",
                .lacks = unless(!run.isFsdp() || run.fsdp.fullStateDict, "fsdp_state_dict_type=FULL_STATE_DICT"),
                .transformers = {4, 36}};
    default: return parallelismRule(feature, run);
    }
}

FeatureRule ruleFor(Feature feature, const Run& run)
{
    const auto& training = run.training;
    const bool dpo = training.objective == Objective::Dpo;
    switch (feature) {
    case Feature::SdpaAttention:
        return {.wanted = training.attention == Attention::Sdpa || training.attention == Attention::Efficient,
                .name = "training.attention",
                .torch = {2, 1, 1},
                .transformers = {4, 36}};
    case Feature::FlashAttention:
        return {.wanted = training.attention == Attention::Flash,
                .name = "training.attention=flash",
                .transformers = {4, 34}};
    case Feature::Nf4:
        return {.wanted = training.weights == DType::Nf4, .name = "training.weights=nf4", .transformers = {4, 30}};
    case Feature::GroupedExperts:
        return {.wanted = run.shape().experts > 0 && training.experts == Experts::Grouped,
                .name = "training.experts=grouped",
                .torch = {2, 9},
                .transformers = {5, 0}};
    case Feature::NewerOptimizer:
        return {.wanted = !run.deepspeed.namesOptimizer
                    && (training.optimizer == Optimizer::AdamWFused || training.optimizer == Optimizer::PagedAdamW
                        || training.optimizer == Optimizer::PagedAdamW8bit || training.optimizer == Optimizer::Lion),
                .name = "training.optimizer",
                .torch = training.optimizer == Optimizer::AdamWFused ? Version{2, 0} : Version{},
                .transformers = training.optimizer == Optimizer::AdamWFused ? Version{4, 28} : Version{4, 30}};
    case Feature::StepInBackward:
        return {.wanted = training.optimizerInBackward,
                .name = "training.optimizer_in_backward",
                .lacks = unless(run.gpus() == 1 && training.gradAccum == 1 && training.precision != DType::Fp16,
                                "one GPU, training.grad_accum=1, training.precision=bf16|fp32"),
                .torch = {2, 1}};
    case Feature::SelectiveCheckpoints:
        return {.wanted = training.checkpointing == Checkpointing::Selective,
                .name = "training.checkpointing=selective",
                .torch = {2, 5},
                .transformers = {4, 35}};
    case Feature::OffloadedCheckpoints:
        return {.wanted = training.checkpointing == Checkpointing::Offload,
                .name = "training.checkpointing=offload",
                .transformers = {4, 35}};
    case Feature::ChunkedLoss:
        return {.wanted = training.loss == Loss::Chunked,
                .name = "training.loss=chunked",
                .lacks = unless(!dpo, "training.objective=sft"),
                .transformers = {4, 49}};
    case Feature::FusedLoss:
        return {.wanted = training.loss == Loss::Fused,
                .name = "training.loss=fused",
                .torch = {2, 1, 2},
                .transformers = dpo ? Version{5, 0} : Version{}}; // under DPO it is TRL's own
    case Feature::Compile:
        return {.wanted = training.compile, .name = "training.compile", .torch = {2, 0}, .transformers = {4, 26}};
    case Feature::ExpandableSegments:
        return {.wanted = run.software.expandableSegments, .name = "software.expandable_segments", .torch = {2, 1}};
    case Feature::Dpo: // TRL's DPOConfig is of the same month
        return {.wanted = dpo, .name = "training.objective=dpo", .transformers = {4, 41}};
    case Feature::KeptLogits:
        return {.wanted = run.software.keepsLogits,
                .name = "software.keeps_logits",
                .lacks = unless(exportsLoop(run), "software.trainer=loop, training.objective=sft")};
    default: return engineRule(feature, run);
    }
}

std::optional<Finding> oldPackage(const FeatureRule& rule, const Run& run)
{
    const auto& software = run.software;
    for (const auto& [package, least, installed] : {std::tuple{"torch", rule.torch, software.torch},
                                                    {"transformers", rule.transformers, software.transformers},
                                                    {"accelerate", rule.accelerate, software.accelerate},
                                                    {"deepspeed", rule.deepspeed, software.deepspeed}}) {
        if (installed < least)
            return Finding{&needsNewer, {rule.name, package, least}};
    }
    return std::nullopt;
}

std::optional<Finding> obstacle(const FeatureRule& rule, const Run& run)
{
    if (rule.lacks)
        return Finding{&needsCompany, {rule.name, rule.lacks}};
    return oldPackage(rule, run);
}

} // namespace

bool softwareHas(Feature feature, const Run& run)
{
    return !oldPackage(ruleFor(feature, run), run);
}

bool exports(Feature feature, const Run& run)
{
    const FeatureRule rule = ruleFor(feature, run);
    return rule.wanted && !obstacle(rule, run);
}

void noteMissingFeatures(const Run& run, Findings& findings)
{
    for (int index = 0; index <= static_cast<int>(Feature::KeptLogits); ++index) {
        const FeatureRule rule = ruleFor(static_cast<Feature>(index), run);
        if (const auto missing = rule.wanted ? obstacle(rule, run) : std::nullopt)
            findings.append(*missing);
    }
}

bool exportsLoop(const Run& run)
{
    return run.software.trainer == Trainer::Loop && run.training.objective != Objective::Dpo;
}

} // namespace headroom
