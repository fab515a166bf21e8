#include "core/advice/mending.h"

#include "core/advice/edits.h"
#include "core/memory/habits.h"

#include <iterator>

namespace headroom {
namespace {

// What one more change must gain to be worth the user's trouble.
constexpr double worthwhileGain = 1.12;
// No single move costs so much GPU memory that dropping it could mend a larger excess.
constexpr double hopelessNeed = 1.25;

constexpr const Move* repairMoves[] = {
    &moves::useFp16,          &moves::dropFlash,      &moves::dropTf32,       &moves::keepFp32Weights,
    &moves::keepFp32Adapters, &moves::onePerGpu,      &moves::fitPositions,   &moves::offloadWholly,
    &moves::copyReference,    &moves::growSwapBuffer, &moves::addSwapBuffers, &moves::deferReduction,
    &moves::loadUnquantised,
};

// The moves that save memory and train the same model, from the most welcome to the least. Where two set one key,
// the later wins.
constexpr const Move* savingMoves[] = {
    &moves::dropCache,
    &moves::shardLoading,
    &moves::loadHalf,
    &moves::wrapLayers,
    &moves::fuseOptimizer,
    &moves::expandSegments,
    &moves::useSdpa,
    &moves::shrinkEvalBatch,
    &moves::shrinkBuckets,
    &moves::syncEachBatch,
    &moves::shrinkMicroBatch,
    &moves::checkpoint,
    &moves::unpinMemory,
    &moves::useFlash,
    &moves::pinSdpaKernel,
    &moves::chunkLoss,
    &moves::fuseLoss,
    &moves::useLiger,
    &moves::precomputeReference,
    &moves::dropWorkers,
    &moves::keepOneCheckpoint,
    &moves::offloadCheckpoints,
    &moves::saveWeightsOnly,
};

// A pool's comfortable need over its capacity.
double fullness(const Estimate& estimate, Pool pool)
{
    const auto& capacity = estimate.usage(pool).capacity;
    return capacity ? comfortableCapacity(estimate, pool) / std::max(*capacity, Bytes{1}) : 0;
}

double excess(const Trial& trial)
{
    double sum = 0;
    for (const Pool pool : allPools)
        sum += std::max(0.0, fullness(trial.estimate, pool) - 1);
    return sum;
}

// Makes every saving move, then takes back all that the plan fits without.
bool makeFit(Mend& mend, Trials& trials)
{
    const Trial& seed = *mend.trial;
    std::vector<const Move*> kit;
    std::ranges::copy_if(savingMoves, std::back_inserter(kit),
                         [&](const Move* move) { return move->isOpen(seed.run, trials); });
    const auto attemptWithout = [&](const Move* omitted) {
        Plan plan = seed.plan;
        for (const Move* move : kit) {
            if (move != omitted)
                move->apply(plan, seed.run);
        }
        return trials.attempt(std::move(plan));
    };
    TrialPtr current = attemptWithout(nullptr);
    if (!current) { // the software cannot do one of them
        std::erase_if(kit, [&](const Move* move) { return !withMove(mend, *move, trials).trial; });
        current = attemptWithout(nullptr);
    }
    if (!current || fullness(current->estimate, Pool::Gpu) > hopelessNeed)
        return false;
    const auto takeBack = [&](const auto& isBetter) {
        for (auto index = std::ssize(kit) - 1; index >= 0; --index) {
            if (TrialPtr next = attemptWithout(kit[index]); next && isBetter(next)) {
                current = std::move(next);
                kit.erase(kit.begin() + index);
            }
        }
    };
    // A move may save one memory at another's cost.
    if (!fits(current))
        takeBack([&](const TrialPtr& next) { return excess(*next) < excess(*current); });
    if (!fits(current))
        return false;
    takeBack(fits);
    mend.trial = current;
    mend.moves.insert(mend.moves.end(), kit.begin(), kit.end());
    return true;
}

// The largest micro-batch that fits at the same global batch, or null where there is none above the trial's.
TrialPtr withLargerMicroBatch(const Trial& trial, Trials& trials)
{
    auto sizes = microBatchSizes(trial.run);
    std::erase_if(sizes, [&](Count size) { return size <= trial.run.training.microBatch || size > mostBatch(); });
    return highestThatFits(0, std::ssize(sizes) - 1, [&](Count index) {
        return trials.attempt(withMicroBatch(trial.plan, trial.run, sizes[index]));
    });
}

// Shrinking goes to a micro-batch of one; this gives back what fits.
void regrowMicroBatch(Mend& mend, Count before, Trials& trials)
{
    if (!mend.makes(moves::shrinkMicroBatch))
        return;
    if (TrialPtr larger = withLargerMicroBatch(*mend.trial, trials); larger && larger->run.training.microBatch < before)
        mend.trial = std::move(larger);
}

void quicken(Mend& mend, Trials& trials)
{
    const auto gains = [&](const TrialPtr& next) {
        return fits(next) && next->tokensPerSecond() > worthwhileGain * mend.trial->tokensPerSecond();
    };
    for (const Move* move : {&moves::addThreads, &moves::pinMemory}) {
        if (!move->isOpen(mend.trial->run, trials))
            continue;
        if (Mend next = withMove(mend, *move, trials); gains(next.trial))
            mend = std::move(next);
    }
    if (mend.makes(moves::shrinkMicroBatch))
        return;
    if (TrialPtr larger = withLargerMicroBatch(*mend.trial, trials); gains(larger)) {
        mend.trial = std::move(larger);
        mend.moves.push_back(&moves::growMicroBatch);
    }
}

} // namespace

Mend firstMend(Trials& trials)
{
    Mend mend{trials.start()};
    for (const Move* move : repairMoves) {
        if (!move->isOpen(mend.trial->run, trials))
            continue;
        if (Mend next = withMove(mend, *move, trials); next.trial)
            mend = std::move(next);
    }
    return mend;
}

Mend withMove(Mend mend, const Move& move, Trials& trials)
{
    Plan plan = mend.trial->plan;
    move.apply(plan, mend.trial->run);
    mend.trial = trials.attempt(std::move(plan));
    if (!mend.makes(move))
        mend.moves.push_back(&move);
    return mend;
}

std::vector<Mend> mendByOneMove(const Mend& from, Trials& trials)
{
    std::vector<Mend> mends;
    for (const Move* move : savingMoves) {
        const auto setsSameKey = [&](const Mend& mend) {
            return mend.moves.back()->key == std::string_view(move->key);
        };
        if (!move->isOpen(from.trial->run, trials) || std::ranges::any_of(mends, setsSameKey))
            continue;
        if (Mend mend = withMove(from, *move, trials); fits(mend.trial)) {
            regrowMicroBatch(mend, from.trial->run.training.microBatch, trials);
            mends.push_back(std::move(mend));
        }
    }
    return mends;
}

std::optional<Mend> mendInLayout(const Mend& from, const Layout& layout, Trials& trials)
{
    const Run& run = from.trial->run;
    Mend mend = from;
    if (layout != layoutOf(run))
        mend.trial = trials.attempt(inLayout(from.trial->plan, run, layout));
    if (!mend.trial || mend.trial->estimate.fitsNowhere() || mend.trial->run.globalBatch() != run.globalBatch())
        return std::nullopt;
    const Count microBatch = mend.trial->run.training.microBatch;
    if (!fits(mend.trial) && !makeFit(mend, trials))
        return std::nullopt;
    regrowMicroBatch(mend, microBatch, trials);
    // A plan that only needs a repair, or a setting or two, is otherwise left as its author wrote it.
    if (layout != layoutOf(run) || offloads(run) || fits(trials.start()))
        quicken(mend, trials);
    return mend;
}

std::optional<Mend> mendAnyhow(const Mend& from, Trials& trials)
{
    std::optional<Mend> best;
    for (const auto layoutsOf : {plainLayouts, splitLayouts}) {
        for (const Layout& layout : layoutsOf(from.trial->run)) {
            // Offload comes last in the list, and is no match for a layout that fits without.
            if (best && layout.offloads() && !offloads(best->trial->run))
                break;
            auto mend = mendInLayout(from, layout, trials);
            if (mend && !layout.offloads() && layout == layoutOf(from.trial->run))
                return mend;
            if (mend && (!best || burden(*mend, trials) < burden(*best, trials)))
                best = std::move(mend);
        }
        if (best)
            break;
    }
    return best;
}

double burden(const Mend& mend, const Trials& trials)
{
    const Run& before = trials.start()->run;
    const Run& after = mend.trial->run;
    // Another layout is one change, and another engine two more. A move with a caveat counts twice.
    auto changes = std::ssize(mend.moves) + std::ranges::count_if(mend.moves, [](const Move* m) { return m->caveat; });
    changes += layoutOf(before) != layoutOf(after) ? 1 : 0;
    changes += before.strategy.engine != after.strategy.engine ? 2 : 0;
    return std::pow(worthwhileGain, changes) / mend.trial->tokensPerSecond();
}

} // namespace headroom
