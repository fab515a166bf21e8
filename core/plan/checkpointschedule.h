#pragma once

#include "core/plan/run.h"

namespace headroom {

// Where the bundle's script gathers a model piece by piece, it writes a file whenever it holds this much.
inline constexpr Bytes modelFileSize{2e9};

// How often the bundle's script replaces the checkpoint that it keeps to resume from.
inline constexpr Seconds resumeInterval = hour;

// The steps between checkpoints that exports ask for; none for one after each epoch.
std::optional<Count> checkpointInterval(const Run& run);

// Fills run.checkpoints. The user's own --save_ flags count, since exports keep them.
void fillCheckpointSchedule(Run& run);

} // namespace headroom
