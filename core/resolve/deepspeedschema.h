#pragma once

#include "core/base/jsonfwd.h"
#include "core/frameworks/packages.h"
#include "core/plan/finding.h"

namespace headroom {

// Findings on a ds_config's keys: those that DeepSpeed ignores, refuses or has deprecated, and those that change
// memory in ways that Headroom does not model.
void checkDeepSpeedKeys(const Json& config, const Versions& versions, Findings& findings);

} // namespace headroom
