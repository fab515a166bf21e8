#pragma once

#include "core/advice/mending.h"

// Ways out that give something up: what is learned, or the machine.
namespace headroom {

// LoRA, QLoRA, an 8-bit optimizer or shorter sequences, in that order.
std::vector<Mend> mendByOtherTraining(const Mend& from, Trials& trials, std::size_t most);

// The GPUs that the node has and the job leaves idle.
std::optional<Mend> mendByIdleGpus(const Mend& from, Trials& trials);

// More RAM, /dev/shm or disk, more GPUs, or larger ones, in that order.
std::vector<Mend> mendByOtherHardware(const Mend& from, Trials& trials, std::size_t most);

// For a search that found nothing: the above, or why nothing can be said.
std::vector<Fix> whatElseWouldFit(Trials& trials);

} // namespace headroom
