#pragma once

#include <QString>

#include <compare>
#include <optional>

namespace headroom {

class Version {
public:
    // "2.1" stands for the last release of that series.
    static constexpr int lastPatch = 9999;

    constexpr Version() = default;
    // Explicit, so that scripts/check-versions finds every literal.
    explicit constexpr Version(int majorPart, int minorPart, int patchPart = 0)
        : m_packed((majorPart * radix + minorPart) * radix + patchPart)
    {
    }

    constexpr int majorNumber() const { return static_cast<int>(m_packed / radix / radix); }
    constexpr int minorNumber() const { return static_cast<int>(m_packed / radix % radix); }
    constexpr int patchNumber() const { return static_cast<int>(m_packed % radix); }

    friend constexpr auto operator<=>(Version, Version) = default;

private:
    static constexpr qint64 radix = 1 << 16;

    qint64 m_packed = 0; // one number, as an estimate compares versions a hundred times
};

// Reads "2.1", "2.1.2", "v2.1.2+cu121" and "4.38.0.dev0"; suffixes are dropped.
std::optional<Version> parseVersion(const QString& text);
QString toString(Version version);

} // namespace headroom
