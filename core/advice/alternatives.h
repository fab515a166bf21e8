#pragma once

#include "core/advice/fixsearch.h"

// Ways out that give something up: what is learned, or the machine.
namespace headroom {

// LoRA, QLoRA, an 8-bit optimizer or shorter sequences, in that order.
std::vector<FixCandidate> fixByOtherTraining(const FixCandidate& from, Trials& trials, std::size_t most);

// The GPUs that the node has and the job leaves idle.
std::optional<FixCandidate> fixByIdleGpus(const FixCandidate& from, Trials& trials);

// More RAM, /dev/shm or disk, more GPUs, or larger ones, in that order.
std::vector<FixCandidate> fixByOtherHardware(const FixCandidate& from, Trials& trials, std::size_t most);

// For a search that found nothing: the above, or why nothing can be said.
std::vector<Fix> whatElseWouldFit(Trials& trials);

} // namespace headroom
