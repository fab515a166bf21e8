#pragma once

#include "core/plan/run.h"

namespace headroom {

// The kernel that runs, once SDPA has chosen.
enum class AttentionKernel { Eager, Math, Efficient, Flash };

// Whether the run's versions have SDPA for its model.
bool hasSdpa(const Run& run);
// Whether its transformers refuses to load the model with that kernel.
bool refusesSdpa(const Run& run);
bool refusesFlash(const Run& run);

AttentionKernel attentionKernel(const Run& run, const LayerKind& kind);
// Whether the kernel is handed a mask tensor.
bool needsMask(const Run& run, const LayerKind& kind);
// Whether grouped keys and values reach the kernel as they are, rather than repeated to every head.
bool keepsHeadsGrouped(const Run& run, const LayerKind& kind);

} // namespace headroom
