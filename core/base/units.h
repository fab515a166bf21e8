#pragma once

#include <cmath>
#include <compare>
#include <cstdint>

namespace headroom {

using Count = std::int64_t;

// A double is exact up to 8 PiB, and the score matrices of absurd plans cannot overflow it.
template <class Unit>
struct Quantity {
    double count = 0;

    friend constexpr auto operator<=>(Quantity, Quantity) = default;
    friend constexpr Quantity operator+(Quantity a, Quantity b) { return {a.count + b.count}; }
    friend constexpr Quantity operator-(Quantity a, Quantity b) { return {a.count - b.count}; }
    friend constexpr Quantity operator-(Quantity a) { return {-a.count}; }
    friend constexpr Quantity operator*(Quantity a, double n) { return {a.count * n}; }
    friend constexpr Quantity operator*(double n, Quantity a) { return {a.count * n}; }
    friend constexpr Quantity operator/(Quantity a, double n) { return {a.count / n}; }
    friend constexpr double operator/(Quantity a, Quantity b) { return a.count / b.count; }
    constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
    constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
};

using Bytes = Quantity<struct BytesUnit>;
using Seconds = Quantity<struct SecondsUnit>;

inline constexpr Bytes KiB{1024.0};
inline constexpr Bytes MiB = KiB * 1024;
inline constexpr Bytes GiB = MiB * 1024;
inline constexpr Seconds hour{3600};

// For JSON. Saturates at 256 PiB, so that readers can add the parts in 64 bits.
inline Count wholeBytes(Bytes bytes)
{
    return std::llround(std::fmin(bytes.count, 0x1p58));
}

} // namespace headroom
