#pragma once

#include "core/plan/plan.h"

namespace headroom {

struct Example {
    QString id; // its file's name in resources/examples, without ".json"
    Plan plan;
};

// What the window opens on.
Plan starterPlan();

// Every plan in resources/examples, by id.
std::vector<Example> examples();

} // namespace headroom
