#pragma once

#include "core/model/configreader.h"
#include "core/model/shape.h"

namespace headroom {

// Each lists the tensors of a multimodal model's encoders and projectors, from the config's outer level.
void readGemma3Towers(Shape& shape, const ConfigReader& config);
void readGemma4Towers(Shape& shape, const ConfigReader& config);

} // namespace headroom
