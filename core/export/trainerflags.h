#pragma once

#include "core/plan/run.h"

namespace headroom {

// The script and its arguments, a flag and its values on each line.
std::vector<QStringList> scriptLines(const Run& run);

// A note for each flag in launch.args whose value gave way to the plan's.
void noteReplacedFlags(const Run& run, Findings& findings);

} // namespace headroom
