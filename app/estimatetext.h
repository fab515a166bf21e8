#pragma once

#include "core/estimate/estimate.h"

// The estimate for a terminal.
namespace headroom {

QString estimateText(const Run& run, const Estimate& estimate);
QString explanationText(const Run& run, const Estimate& estimate);
QString findingsText(std::span<const Finding> findings);

// Pads to a width in columns, of which a Chinese character takes two.
QString padded(const QString& text, qsizetype columns);

} // namespace headroom
