#pragma once

#include <array>
#include <cstddef>

namespace headroom {

// An array with one value for each member of an enumeration.
template <class Key, class T, std::size_t size>
struct Per {
    std::array<T, size> values{};

    constexpr T& operator[](Key key) { return values[static_cast<std::size_t>(key)]; }
    constexpr const T& operator[](Key key) const { return values[static_cast<std::size_t>(key)]; }
};

} // namespace headroom
