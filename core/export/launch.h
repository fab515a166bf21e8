#pragma once

#include "core/export/command.h"

namespace headroom {

QString launchScript(const Run& run);

QString shellCommand(const Run& run, const QStringList& launcher); // the environment, then the command

} // namespace headroom
