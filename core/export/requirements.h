#pragma once

#include "core/plan/run.h"

namespace headroom {

// requirements.txt: the packages that the run needs, at the plan's versions.
QString requirementsText(const Run& run);

// Whether the bundle's script has a TRL that knows the answers in common chat templates, and packs.
bool preparesDataWithTrl(const Run& run);

} // namespace headroom
