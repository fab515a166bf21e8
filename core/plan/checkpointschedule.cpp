#include "core/plan/checkpointschedule.h"

#include "core/plan/userflags.h"

namespace headroom {
namespace {

Count roundedUp(double count)
{
    return static_cast<Count>(std::clamp(std::ceil(count - 1e-9), 1.0, 1e15));
}

// transformers DefaultFlowCallback
CheckpointSchedule scheduleOf(const Run& run)
{
    constexpr double trainerInterval = 500;
    constexpr CheckpointSchedule unknown{.written = 1, .open = true};
    const QString strategy = userFlagValue(run, u"--save_strategy");
    const auto planned = checkpointInterval(run);
    const auto stated = statedSteps(run);
    if (strategy == u"no")
        return {};
    if (strategy == u"epoch" || (strategy.isEmpty() && !planned && !hasUserFlag(run, u"--save_steps"))) {
        const double epochs = userFlagNumber(run, u"--num_train_epochs").value_or(run.workload.epochs);
        return stated && !run.workload.samples ? unknown : CheckpointSchedule{roundedUp(epochs)};
    }
    const double interval =
        planned ? static_cast<double>(*planned) : userFlagNumber(run, u"--save_steps").value_or(trainerInterval);
    if (interval < 1) // a share of the run
        return {interval > 0 ? roundedUp(1 / interval) : 1};
    const auto steps = stated ? stated : run.totalSteps;
    return steps ? CheckpointSchedule{roundedUp(static_cast<double>(*steps) / interval)} : unknown;
}

} // namespace

// Steps say nothing of how many epochs they are, so such a run saves once.
std::optional<Count> checkpointInterval(const Run& run)
{
    if (run.workload.saveEverySteps)
        return run.workload.saveEverySteps;
    const bool usersChoice = hasUserFlag(run, u"--save_steps") || hasUserFlag(run, u"--save_strategy");
    return usersChoice ? std::nullopt : statedSteps(run);
}

void fillCheckpointSchedule(Run& run)
{
    auto& workload = run.workload;
    if (workload.save == Save::None)
        return;
    if (const auto limit = userFlagNumber(run, u"--save_total_limit"); !workload.keepCheckpoints && limit >= 1)
        workload.keepCheckpoints = roundedUp(*limit);
    run.checkpoints = scheduleOf(run);
    run.checkpoints.rolls = !run.namesScript && workload.save == Save::Full && run.checkpoints.written > 0
        && !workload.saveEverySteps && !hasUserFlag(run, u"--save_steps");
}

} // namespace headroom
