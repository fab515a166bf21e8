#pragma once

#include <QString>

namespace headroom {

// Returns the text without home folders, host names, addresses or tokens.
QString withoutPrivateParts(QString text);

} // namespace headroom
