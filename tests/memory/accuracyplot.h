#pragma once

#include "tests/support/evidence.h"

namespace headroom::testing {

// Estimate against measurement, as SVG: one panel for allocated bytes and one for reserved or device bytes.
QByteArray accuracyPlot(const std::vector<const Evidence*>& rows);

} // namespace headroom::testing
