#pragma once

#include "core/advice/fixes.h"
#include "core/advice/layouts.h"
#include "core/advice/moves.h"

namespace headroom {

// A trial, and the moves that led to it from the given plan.
struct Mend {
    TrialPtr trial;
    std::vector<const Move*> moves;
    QStringList phrases; // of changes that are no moves: to the hardware
    QString caveat;
    QString command;

    bool makes(const Move& move) const { return std::ranges::find(moves, &move) != moves.end(); }
};

// The start, with the repairs that it needs to run at all.
Mend firstMend(Trials& trials);

// One more move. The trial is null where the result does not resolve.
Mend withMove(Mend mend, const Move& move, Trials& trials);

// Each single move that trains the same model and makes the plan fit.
std::vector<Mend> mendByOneMove(const Mend& from, Trials& trials);

// The plan in a layout, with the few such moves that make it fit there, and those that then make it much quicker.
std::optional<Mend> mendInLayout(const Mend& from, const Layout& layout, Trials& trials);

// The same in the plan's own layout where that can be made to fit, and otherwise in the best of the others.
std::optional<Mend> mendAnyhow(const Mend& from, Trials& trials);

// Lower is better: the time for a token, raised a little for each thing that the user must change.
double burden(const Mend& mend, const Trials& trials);

Fix toFix(const Mend& mend, Trials& trials);

} // namespace headroom
