#pragma once

#include "core/plan/planjson.h"

namespace headroom {

// toJson(), with the model's shape and the software versions, so that the plan opens alike anywhere.
Json toSavedJson(const Plan& plan);
Result<void> savePlan(const Plan& plan, const QString& path, Overwrite overwrite);

} // namespace headroom
