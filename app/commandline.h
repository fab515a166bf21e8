#pragma once

#include "app/command.h"

namespace headroom {

struct Invocation {
    const Command* command = nullptr;
    Arguments arguments;
};

// `words` leaves out the program's name.
Result<Invocation> parseCommandLine(const QStringList& words);

QString helpText(const Command& command);

} // namespace headroom
