#pragma once

#include "core/advice/fixes.h"
#include "core/advice/layouts.h"
#include "core/advice/moves.h"

namespace headroom {

// A trial, and the moves that led to it from the given plan.
struct FixCandidate {
    TrialPtr trial;
    std::vector<const Move*> moves;
    QStringList phrases; // of changes that are no moves: to the hardware
    QString caveat;
    QString command;

    bool makes(const Move& move) const { return std::ranges::find(moves, &move) != moves.end(); }
};

// The start, with the repairs that it needs to run at all.
FixCandidate withRequiredRepairs(Trials& trials);

// One more move. The trial is null where the result does not resolve.
FixCandidate withMove(FixCandidate candidate, const Move& move, Trials& trials);

// Each single move that trains the same model and makes the plan fit.
std::vector<FixCandidate> fixByOneMove(const FixCandidate& from, Trials& trials);

// The plan in a layout, with the few such moves that make it fit there, and those that then make it much quicker.
std::optional<FixCandidate> fixInLayout(const FixCandidate& from, const Layout& layout, Trials& trials);

// The same in the plan's own layout where that can be made to fit, and otherwise in the best of the others.
std::optional<FixCandidate> fixInAnyLayout(const FixCandidate& from, Trials& trials);

// Lower is better: the time for a token, raised a little for each thing that the user must change.
double fixCost(const FixCandidate& candidate, const Trials& trials);

Fix toFix(const FixCandidate& candidate, Trials& trials);

} // namespace headroom
