#pragma once

#include <QString>

#include <compare>
#include <optional>

namespace headroom {

struct Version {
    // "2.1" stands for the last release of that series.
    static constexpr int lastPatch = 9999;

    int majorNumber = 0;
    int minorNumber = 0;
    int patchNumber = 0;

    constexpr Version() = default;
    // Explicit, so that scripts/check-versions finds every literal.
    explicit constexpr Version(int majorPart, int minorPart, int patchPart = 0)
        : majorNumber(majorPart)
        , minorNumber(minorPart)
        , patchNumber(patchPart)
    {
    }

    friend constexpr auto operator<=>(Version, Version) = default;
};

// Reads "2.1", "2.1.2", "v2.1.2+cu121" and "4.38.0.dev0"; suffixes are dropped.
std::optional<Version> parseVersion(const QString& text);
QString toString(Version version);

} // namespace headroom
