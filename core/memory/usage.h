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

// What the allocator and the verdict need to know besides the peaks.
struct ReplayNotes {
    Bytes paged; // optimizer state in CUDA managed memory, outside PyTorch's counters
    Bytes optionalAtInit; // taken at init only because the GPU has the room
    Bytes unmodelledAllowance; // what a run that is described the same way may hold besides
    Bytes checkpoint; // one, on disk
    Bytes uncountedOnDisk; // the further checkpoints of a run whose length the plan does not give
    Bytes evictable; // mapped files, within the host's peak while loading
    Phase mappedUntil = Phase::Load;
    Bytes largestTemporary; // the widest short-lived block of a pass
    Bytes secondTemporary; // the widest that it never meets
    Bytes otherStreams; // what circulates on communication streams, whose freed blocks compute cannot reuse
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
};

struct Memory {
    Per<Pool, Usage, allPools.size()> pools; // the GPU's figures are allocated bytes
    ReplayNotes notes;
    DeviceUsage gpu;
    Bytes minHost; // the host's peak without the mapped files, which the kernel can evict
    Per<Phase, bool, allPhases.size()> happens; // a run may neither evaluate nor save
};

} // namespace headroom
