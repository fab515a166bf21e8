#pragma once

#include "core/frameworks/needs.h"

namespace headroom {

// pip installs these releases of one package only beside those of another. From their Requires-Dist.
struct Dependency {
    ReleaseRange of;
    ReleaseRange on;

    constexpr bool isBrokenBy(const Versions& versions) const { return versions.has(of) && !versions.has(on); }
};

// For each package, the newest first.
inline constexpr Dependency dependencies[] = {
    {accelerate::since(1, 16), torch::since(2, 6)},
    {trl::since(1, 20), accelerate::since(1, 12)},
    {trl::since(1, 17), torch::since(2, 6)},
    {trl::since(1, 17), accelerate::since(1, 11)},
    {trl::since(1, 16), accelerate::since(1, 10, 1)},
    {trl::since(0, 27), transformers::since(4, 56, 2)},
    {trl::since(0, 23), transformers::since(4, 56, 1)},
    {trl::since(0, 21), transformers::since(4, 55)},
    {trl::since(0, 20), transformers::since(4, 53, 2)},
    {trl::since(0, 19), transformers::since(4, 51)},
    {trl::since(0, 19), accelerate::since(1, 4)},
    {trl::since(0, 18), transformers::since(4, 50)},
    {trl::since(0, 12), transformers::since(4, 46)},
    {trl::since(0, 12), accelerate::since(0, 34)},
    {trl::since(0, 11), transformers::since(4, 40)},
};

} // namespace headroom
