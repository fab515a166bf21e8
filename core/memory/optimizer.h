#pragma once

#include "core/memory/replay.h"

namespace headroom {

// What the optimizer steps.
struct OptimizerInput {
    enum class Layout {
        Tensors, // the model's own, in their own types
        Shards, // a slice of each tensor
        Flat, // one long vector for each piece
    };

    Layout layout = Layout::Tensors;
    double shards = 1;
    Bytes elementSize; // for shards and flat pieces
    double largestPiece = 0; // elements of the largest flat piece
    bool onHost = false;
};

struct OptimizerCost {
    Bytes state;
    Bytes paged; // state that PyTorch does not count
    Bytes temporaries; // when everything is stepped in one call
    Bytes temporariesPerTensor; // when the largest tensor is stepped alone
};

OptimizerCost optimizerCost(const Replay& replay, const OptimizerInput& input);

// Records the state as a count of elements and the size of each, for --explain.
void holdOptimizerState(Replay& replay, Account& account, const OptimizerCost& cost, double elements);

} // namespace headroom
