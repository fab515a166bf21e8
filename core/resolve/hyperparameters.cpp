#include "core/resolve/hyperparameters.h"

#include "core/base/json.h"
#include "core/plan/userflags.h"
#include "core/step/objective.h"

#include <initializer_list>

namespace headroom {
namespace {

constexpr double usualWarmup = 0.03;

double defaultRate(const Run& run)
{
    const ObjectiveDefinition& objective = objectiveOf(run);
    return run.namesScript ? objective.configRate : run.isLora() ? objective.loraRate : objective.rate;
}

// The Trainer refuses a flag that differs from the DeepSpeed config, so a number there comes first.
std::optional<double> givenElsewhere(const Run& run, std::initializer_list<const char*> configKeys,
                                     const char16_t* flag)
{
    if (run.strategy.deepspeed.isEmpty() && run.launch.args.isEmpty())
        return std::nullopt;
    for (const char* key : configKeys) {
        if (const Json& value = jsonAt(run.strategy.deepspeed.json(), key); value.is_number())
            return value.get<double>();
    }
    return userFlagNumber(run, flag);
}

double defaultWarmup(const Run& run)
{
    const auto steps = givenElsewhere(run, {"scheduler.params.warmup_num_steps"}, u"--warmup_steps");
    if (steps > 0)
        return *steps;
    return userFlagNumber(run, u"--warmup_ratio").value_or(steps || run.namesScript ? 0 : usualWarmup);
}

Schedule defaultSchedule(const Run& run)
{
    const Schedule usual = run.namesScript ? Schedule::Linear : Schedule::Cosine;
    const QString named = userFlagValue(run, u"--lr_scheduler_type");
    return named.isEmpty() ? usual : choiceNamed<Schedule>(named).value_or(usual);
}

} // namespace

void fillHyperparameters(const TrainingSection<Stated>& stated, Run& run)
{
    auto& training = run.training;
    run.states = {stated.learningRate.has_value(), stated.warmup.has_value(), stated.schedule.has_value(),
                  stated.lora.alpha.has_value()};
    training.learningRate = stated.learningRate.value_or(
        givenElsewhere(run, {"optimizer.params.lr", "scheduler.params.warmup_max_lr"}, u"--learning_rate")
            .value_or(defaultRate(run)));
    training.warmup = stated.warmup.value_or(defaultWarmup(run));
    if (training.warmup >= 1)
        training.warmup = std::round(training.warmup);
    training.schedule = stated.schedule.value_or(defaultSchedule(run));
    training.lora.alpha = stated.lora.alpha.value_or(
        userFlagNumber(run, u"--lora_alpha").value_or(2 * static_cast<double>(training.lora.rank)));
}

} // namespace headroom
