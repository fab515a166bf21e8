#pragma once

#include "core/model/family.h"

namespace headroom {

// The families with linear attention, per-layer shapes or a multimodal wrapper, and their contemporaries.
// Gemma 3's wrapper is made from the text family that it is given.
std::vector<Family> recentFamilies(const Family& gemma3Text);

} // namespace headroom
