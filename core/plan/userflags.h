#pragma once

#include "core/plan/run.h"

// Reading launch.args: the user's own flags, which exports keep and must agree with.
namespace headroom {

// `flag` is written "--learning_rate"; dashes for underscores and "=value" match too.
bool namesFlag(const QString& word, QStringView flag);
bool hasUserFlag(const Run& run, QStringView flag);

// The last value given; empty when there is none.
QString userFlagValue(const Run& run, QStringView flag);
std::optional<double> userFlagNumber(const Run& run, QStringView flag);

// The user's own --max_steps, or the plan's length unless that is a number of epochs over the data.
std::optional<Count> statedSteps(const Run& run);

} // namespace headroom
