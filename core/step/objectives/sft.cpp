#include "core/step/step.h"

namespace headroom {
namespace {

void fillSftStep(Step& step, const Run& run)
{
    step.passes.append({.batch = batchOf(run, 1), .gradients = true});
    step.loss = {.crossEntropyShare = 1};
}

} // namespace

// The rates are those of TRL's SFTConfig, ten times that with LoRA as its PEFT guide asks, and TrainingArguments'.
extern const ObjectiveDefinition sftObjective{
    .setting = "training.objective=sft", .fillStep = fillSftStep, .rate = 2e-5, .loraRate = 2e-4, .configRate = 5e-5};

// An objective that Headroom does not model gets the figures of plain fine-tuning, and no verdict.
extern const ObjectiveDefinition otherObjective{.setting = "training.objective=other",
                                                .fillStep = fillSftStep,
                                                .modelled = false,
                                                .rate = 2e-5,
                                                .loraRate = 2e-4,
                                                .configRate = 5e-5};

} // namespace headroom
