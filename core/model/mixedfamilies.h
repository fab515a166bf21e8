#pragma once

#include "core/model/family.h"

namespace headroom {

// The families that mix layers of different builds, and the multimodal wrappers.
// Gemma 3's wrapper is made from the text family that it is given.
std::vector<Family> mixedFamilies(const Family& gemma3Text);

} // namespace headroom
