#pragma once

#include "core/base/units.h"

#include <QString>

// Numbers for people. They are written the same way in every locale.
namespace headroom {

QString formatCount(Count count); // "2,048"
QString formatNumber(double value, int decimals); // "1,234.5"
QString formatGib(Bytes bytes); // "44.1" or "176", with no unit
QString formatBytes(Bytes bytes); // "386 MiB", "44.1 GiB", "12.2 TiB"
QString formatParameters(Count count); // "6.74 B", "135 M"
QString formatDuration(Seconds time); // "0.42 s", "12 min", "6.6 h", "9,800 h"
QString formatDollars(double dollars); // "$0.53", "$108"

} // namespace headroom
