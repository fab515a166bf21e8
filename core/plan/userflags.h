#pragma once

#include "core/plan/run.h"

// Reading launch.args: the user's own flags, which exports keep and must agree with.
namespace headroom {

// `flag` is written "--learning_rate"; dashes for underscores and "=value" match too.
bool namesFlag(const QString& word, QStringView flag);
// -1 where the words do not have the flag.
qsizetype lastIndexOfFlag(const QStringList& words, QStringView flag);
// The last value given; empty when there is none.
QString flagValue(const QStringList& words, QStringView flag);
std::optional<double> flagNumber(const QStringList& words, QStringView flag);

// The same for a run. resolve() asks for a dozen flags and most plans have none, so the name is not even measured then.
bool hasUserFlag(const Run& run, const auto& flag)
{
    return !run.launch.args.isEmpty() && lastIndexOfFlag(run.launch.args, flag) >= 0;
}

QString userFlagValue(const Run& run, const auto& flag)
{
    return hasUserFlag(run, flag) ? flagValue(run.launch.args, flag) : QString();
}

std::optional<double> userFlagNumber(const Run& run, const auto& flag)
{
    return hasUserFlag(run, flag) ? flagNumber(run.launch.args, flag) : std::nullopt;
}

// The user's own --max_steps, or the plan's length unless that is a number of epochs over the data.
std::optional<Count> statedSteps(const Run& run);

} // namespace headroom
