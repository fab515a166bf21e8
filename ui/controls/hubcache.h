#pragma once

#include "core/model/model.h"

#include <vector>

namespace headroom {

// Where huggingface_hub keeps its downloads, by the same variables that it reads.
QString hubCacheFolder();

// The models there that are of a known family, each under its hub name.
std::vector<ModelPtr> cachedModels(const QString& folder);

} // namespace headroom
