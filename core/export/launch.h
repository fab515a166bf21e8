#pragma once

#include "core/export/command.h"

namespace headroom {

QString launchScript(const Run& run);

// The parts that a Slurm script shares. Each ends in a newline.
QString headerComment(const Run& run); // what the run is, what it needs beside it, and its gaps
QString shellCommand(const Run& run, const QStringList& launcher); // the environment, then the command

} // namespace headroom
