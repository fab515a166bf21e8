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

// Sets the estimate beside the log: fills comparisons, explained, reckoning and otherReasons, and the question
// where a missing fact keeps the estimate from deciding.
void crosscheckWithEstimate(const LoggedFigures& logged, Diagnosis& diagnosis);

} // namespace headroom
