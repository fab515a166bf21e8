#include "core/export/spelling.h"

#include "core/base/json.h"
#include "core/export/features.h"
#include "core/memory/behaviour.h"

namespace headroom {

QString modelPath(const Run& run)
{
    if (run.modelId.isEmpty())
        return QStringLiteral("path/to/model");
    // from_pretrained takes the folder.
    return run.modelId.endsWith(u"/config.json") ? run.modelId.section('/', 0, -2)
        : run.modelId == u"config.json"          ? QStringLiteral(".")
                                                 : run.modelId;
}

const char* attentionImplementation(const Run& run)
{
    return exports(Feature::FlashAttention, run) ? "flash_attention_2"
        : exports(Feature::SdpaAttention, run)   ? "sdpa"
                                                 : "eager";
}

const char* torchType(DType type)
{
    return type == DType::Bf16 ? "bfloat16" : type == DType::Fp16 ? "float16" : "float32";
}

const char* evalStrategyKey(const Run& run)
{
    return run.software.transformers >= Version{4, 41} ? "eval_strategy" : "evaluation_strategy";
}

Json ligerSwitches(const Run& run)
{
    const bool fused = exports(Feature::FusedLoss, run) && run.training.objective != Objective::Dpo;
    if (run.training.liger)
        return fused ? Json::object() : Json{{"fused_linear_cross_entropy", false}};
    // Liger passes over the names that a family lacks.
    return fused
        ? Json{{"rms_norm", false}, {"layer_norm", false}, {"rope", false}, {"swiglu", false}, {"geglu", false}}
        : Json();
}

bool engineByFlags(const Run& run)
{
    if (exportsLoop(run))
        return false;
    // The Trainer has taken its engine from accelerate since 4.30.
    return run.software.launcher != Launcher::Accelerate || run.software.transformers < Version{4, 30};
}

bool checkpointsByFlags(const Run& run)
{
    if (exports(Feature::OffloadedCheckpoints, run))
        return run.software.transformers >= Version{5, 17} && !exportsLoop(run);
    return !exports(Feature::SelectiveCheckpoints, run);
}

bool ligerByFlags(const Run& run)
{
    const bool trlRefuses = run.training.objective == Objective::Dpo; // it has deprecated the flag
    return !exportsLoop(run) && !trlRefuses
        && run.software.transformers >= (ligerSwitches(run).empty() ? Version{4, 45} : Version{4, 53});
}

bool syncsByFlags(const Run& run)
{
    return !exportsLoop(run) && run.software.transformers >= Version{4, 41}
    && Behaviour(run.software).trainerSyncsEachBatch();
}

bool optimizerByFlags(const Run& run)
{
    if (run.deepspeed.namesOptimizer)
        return true;
    if (run.training.optimizer == Optimizer::SgdMomentum)
        return run.software.transformers >= Version{5, 3};
    return run.training.optimizer != Optimizer::AdamWLoop || run.software.torch < Version{2, 0};
}

} // namespace headroom
