#include "core/frameworks/needs.h"
#include "core/step/step.h"

namespace headroom {
namespace {

// trl ORPOTrainer.concatenated_forward: the next-token loss on the chosen half, and log-probabilities of both halves.
void fillOrpoStep(Step& step, const Run& run)
{
    step.passes.append({.batch = batchOf(run, 2), .gradients = true});
    step.loss = {.crossEntropyShare = 0.5, .logProbabilities = true};
    step.dropout = false;
}

constexpr TrlTrainer orpoTrainer{"trl.experimental.orpo", "ORPO", needs::orpoTrainer};

} // namespace

// The rate is that of TRL's ORPOConfig, and ten times that with LoRA.
extern const ObjectiveDefinition orpoObjective{.setting = "training.objective=orpo",
                                               .fillStep = fillOrpoStep,
                                               .trainer = &orpoTrainer,
                                               .trainsOnPairs = true,
                                               .rate = 1e-6,
                                               .loraRate = 1e-5,
                                               .configRate = 1e-6};

} // namespace headroom
