#include "core/base/format.h"

#include "core/base/tr.h"

#include <QLocale>

namespace headroom {
namespace {

const QLocale& english()
{
    static const QLocale locale(QLocale::English, QLocale::UnitedStates);
    return locale;
}

QString twoOrMoreDigits(double value)
{
    return formatNumber(value, value < 0.995 ? 2 : value < 9.95 ? 1 : 0);
}

QString threeDigits(double value)
{
    return formatNumber(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

} // namespace

QString formatCount(Count count)
{
    return english().toString(static_cast<qlonglong>(count));
}

QString formatNumber(double value, int decimals)
{
    return english().toString(value, 'f', decimals);
}

QString formatGib(Bytes bytes)
{
    return formatNumber(bytes / GiB, bytes < GiB * 99.95 ? 1 : 0);
}

QString formatBytes(Bytes bytes)
{
    if (bytes.count > 0 && bytes < MiB)
        return formatNumber(std::ceil(bytes / KiB), 0) + " KiB";
    if (bytes < GiB)
        return formatNumber(bytes / MiB, 0) + " MiB";
    if (bytes < GiB * 10'000)
        return formatGib(bytes) + " GiB";
    return formatGib(bytes / 1024) + " TiB";
}

QString formatParameters(Count count)
{
    const auto value = static_cast<double>(count);
    if (count >= 999'500'000)
        return threeDigits(value / 1e9) + " B";
    return count >= 1'000'000 ? threeDigits(value / 1e6) + " M" : formatCount(count);
}

QString formatDuration(Seconds time)
{
    if (time < Seconds{120})
        return Tr::tr("%1 s").arg(twoOrMoreDigits(time.count));
    if (time < hour)
        return Tr::tr("%1 min").arg(twoOrMoreDigits(time.count / 60));
    return Tr::tr("%1 h").arg(twoOrMoreDigits(time / hour));
}

QString formatDollars(double dollars)
{
    return '$' + formatNumber(dollars, dollars < 99.995 ? 2 : 0);
}

} // namespace headroom
