#pragma once

#include "core/doctor/allocatormessage.h"

namespace headroom {

// What the log itself measured.
struct LoggedFigures {
    std::optional<AllocatorMessage> allocator;
    std::optional<Count> trainableParameters;
    std::optional<Bytes> hostUsed;
    std::optional<Seconds> step;
};

LoggedFigures readLoggedFigures(const QString& text);

// Compares the estimate with the log. Fills the diagnosis's `comparisons`, `explained`, `crosscheck` and
// `otherReasons`, and its `question` if the estimate lacks a fact that it needs.
void crosscheckWithEstimate(const LoggedFigures& logged, Diagnosis& diagnosis);

} // namespace headroom
