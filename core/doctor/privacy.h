#pragma once

#include <QString>

namespace headroom {

// Without home folders, host names, addresses or tokens.
QString withoutPrivateParts(QString text);

} // namespace headroom
