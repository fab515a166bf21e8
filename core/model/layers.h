#pragma once

#include "core/model/configreader.h"
#include "core/model/shape.h"

namespace headroom {

// Lists the tensors of each kind of layer, and the order in which the kinds come.
void buildLayers(Shape& shape, const ConfigReader& config);

} // namespace headroom
