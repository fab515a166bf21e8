#pragma once

#include "core/base/units.h"

#include <array>
#include <optional>

namespace headroom {

enum class Phase { Load, Init, Forward, Backward, Step, Eval, Save };
enum class Pool { Gpu, Host, Shm, Disk, Nvme };
// Processes is on the host only: Python, the libraries, and whatever else runs on the node.
enum class Part { Weights, Gradients, Optimizer, Activations, Logits, Buffers, Processes };

inline constexpr std::array allPhases{Phase::Load, Phase::Init, Phase::Forward, Phase::Backward,
                                      Phase::Step, Phase::Eval, Phase::Save};
inline constexpr std::array allPools{Pool::Gpu, Pool::Host, Pool::Shm, Pool::Disk, Pool::Nvme};
inline constexpr std::array allParts{Part::Weights, Part::Gradients, Part::Optimizer, Part::Activations,
                                     Part::Logits,  Part::Buffers,   Part::Processes};

// An array with one value for each member of an enumeration.
template <class Key, class T, std::size_t size>
struct Per {
    std::array<T, size> values{};

    constexpr T& operator[](Key key) { return values[static_cast<std::size_t>(key)]; }
    constexpr const T& operator[](Key key) const { return values[static_cast<std::size_t>(key)]; }
};

// The fullest instant of a phase, and what it was made of.
struct Peak {
    Bytes total;
    Per<Part, Bytes, allParts.size()> parts;
};

// One GPU, or one node's RAM, /dev/shm, disk or NVMe, through the run.
struct Usage {
    Per<Phase, Peak, allPhases.size()> phases;
    Phase peakPhase = Phase::Load;
    std::optional<Bytes> capacity;

    const Peak& peak() const { return phases[peakPhase]; }
};

// What makes the allocator reserve more than is allocated.
struct SlackTerms {
    Bytes otherPhases; // held at some time in a step, but not at its peak
    Bytes largest; // the wider of a layer's temporaries and the logits
    Bytes second; // the narrower
    Bytes streams; // in flight on communication streams
};

// From what PyTorch allocates to what the GPU must hold.
struct DeviceUsage {
    Bytes reserved;
    Bytes device; // what nvidia-smi would show
    Bytes low; // an 80% range for `device`
    Bytes high;
    Bytes least; // once the allocator has given back all the cache that it can
    Bytes leastHigh; // the same, if fragmentation and the estimate's error go against the run
    Bytes outside; // the CUDA context and communication buffers, in all of the above but `reserved`
    Per<Phase, Bytes, allPhases.size()> phases; // `device`, by phase
    SlackTerms slackTerms;
};

struct Memory {
    Per<Pool, Usage, allPools.size()> pools; // the GPU's figures are allocated bytes
    DeviceUsage gpu;
    Bytes leastHost; // the host's peak without the mapped files, which the kernel can evict
    Per<Phase, bool, allPhases.size()> happens; // a run may neither evaluate nor save
};

} // namespace headroom
