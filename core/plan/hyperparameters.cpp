#include "core/plan/hyperparameters.h"

#include "core/base/json.h"
#include "core/plan/userflags.h"

#include <initializer_list>

namespace headroom {
namespace {

// The defaults of TRL's SFTConfig and DPOConfig. Its PEFT guide asks for ten times as much with LoRA.
constexpr double sftRate = 2e-5;
constexpr double dpoRate = 1e-6;
constexpr double sftLoraRate = 2e-4;
constexpr double dpoLoraRate = 1e-5;
constexpr double trainerRate = 5e-5; // TrainingArguments
constexpr double usualWarmup = 0.03;

double defaultRate(const Run& run)
{
    const bool dpo = run.training.objective == Objective::Dpo;
    if (run.namesScript)
        return dpo ? dpoRate : trainerRate;
    return run.isLora() ? (dpo ? dpoLoraRate : sftLoraRate) : (dpo ? dpoRate : sftRate);
}

// The Trainer refuses a flag that differs from the DeepSpeed config, so a number there comes first.
std::optional<double> givenElsewhere(const Run& run, std::initializer_list<const char*> configKeys, QStringView flag)
{
    for (const char* key : configKeys) {
        if (!run.strategy.deepspeed.isEmpty() && jsonAt(run.strategy.deepspeed.json(), key).is_number())
            return jsonAt(run.strategy.deepspeed.json(), key).get<double>();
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
