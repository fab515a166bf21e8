#pragma once

#include "core/base/units.h"

#include <QStringList>

#include <span>

// The costliest inputs that we know, by shape. The tests check each limit with them, and the benchmark their cost.
namespace headroom::testing {

struct LargeInput {
    const char* what;
    const char* command; // the file's name follows it
    const char* suffix;
    QByteArray (*make)(Count size); // in the unit of the limit, such as lines or levels
    Count largest; // that is accepted
    Count tooLarge;
    const char* refusal; // a part of the message
};

std::span<const LargeInput> largeInputs();

} // namespace headroom::testing
