#include "core/advice/fixes.h"

#include "core/advice/alternatives.h"
#include "core/base/json.h"
#include "core/estimate/estimatejson.h"
#include "core/memory/habits.h"
#include "core/plan/planjson.h"

#include <iterator>

namespace headroom {
namespace {

constexpr std::size_t mostAlike = 3; // fixes that train the same model on the same machine
constexpr std::size_t mostFixes = 5;
constexpr double leastSpeedUp = 1.5; // for a fix of a plan that crawls
constexpr double mostBurden = 3; // against the best fix

// The GPU works for less than half of each step.
bool crawls(const Speed& speed)
{
    return speed.parts[Bottleneck::Compute] - speed.launchWait < speed.step / 2;
}

// Fixes that train the same model on the same machine, best first.
std::vector<Mend> mendAlike(const Mend& start, Trials& trials)
{
    const Run& run = start.trial->run;
    auto mends = fits(start.trial) ? std::vector<Mend>() : mendByOneMove(start, trials);
    const bool hasOwn = !mends.empty();
    const auto tryLayouts = [&](const std::vector<Layout>& layouts) {
        for (const Layout& layout : layouts) {
            const bool own = layout == layoutOf(run);
            const bool needless = layout.offloads() && !offloads(run) && !mends.empty();
            if (own ? hasOwn : needless)
                continue;
            if (auto mend = mendInLayout(start, layout, trials))
                mends.push_back(std::move(*mend));
        }
    };
    // Where repairs are enough, the layout is not in question.
    tryLayouts(fits(start.trial) && !start.moves.empty() ? std::vector{layoutOf(run)} : plainLayouts(run));
    if (mends.empty())
        tryLayouts(splitLayouts(run));
    if (auto mend = mendByIdleGpus(start, trials))
        mends.push_back(std::move(*mend));
    std::ranges::sort(mends, {}, [&](const Mend& mend) { return burden(mend, trials); });
    return mends;
}

// Whether a mend makes all the changes of another on the same GPUs, and more.
bool extends(const Mend& mend, const Mend& other, const Layout& own)
{
    const Layout layout = layoutOf(other.trial->run);
    return (layout == own || layout == layoutOf(mend.trial->run)) && other.trial->run.gpus() == mend.trial->run.gpus()
        && std::ranges::all_of(other.moves, [&](const Move* move) { return mend.makes(*move); });
}

// The best few, with no engine twice in another layout. The best in the plan's own layout is always among them.
void keepBest(std::vector<Mend>& mends, const Trials& trials)
{
    const Layout own = layoutOf(trials.start()->run);
    std::vector<Mend> kept;
    bool hasOwn = false;
    for (Mend& mend : mends) {
        const Layout layout = layoutOf(mend.trial->run);
        const bool repeats =
            layout != own && std::ranges::any_of(kept, [&](const Mend& other) {
                return other.trial->run.strategy.engine == layout.engine && layoutOf(other.trial->run) != own;
            });
        const bool close = kept.empty() || burden(mend, trials) < mostBurden * burden(kept.front(), trials);
        const bool needless = std::ranges::any_of(kept, [&](const Mend& other) { return extends(mend, other, own); });
        if ((layout == own && !hasOwn) || (kept.size() < mostAlike && close && !repeats && !needless)) {
            hasOwn = hasOwn || layout == own;
            kept.push_back(std::move(mend));
        }
    }
    mends = std::move(kept);
}

std::vector<Mend> mendSpeed(const Mend& start, Trials& trials)
{
    const auto isSlow = [&](const Mend& mend) {
        return !fits(mend.trial) || mend.trial->tokensPerSecond() < leastSpeedUp * start.trial->tokensPerSecond();
    };
    auto mends = mendAlike(start, trials);
    std::erase_if(mends, isSlow);
    keepBest(mends, trials);
    if (!mends.empty() && !crawls(mends.front().trial->estimate.speed))
        return mends;
    for (const Move* move : {&moves::growGlobalBatch, &moves::useLora}) {
        const Mend changed = move->isOpen(start.trial->run, trials) ? withMove(start, *move, trials) : Mend();
        if (auto mend = changed.trial ? mendAnyhow(changed, trials) : std::nullopt; mend && !isSlow(*mend))
            mends.push_back(std::move(*mend));
    }
    return mends;
}

std::vector<Mend> mendMemory(const Mend& start, Trials& trials)
{
    auto mends = mendAlike(start, trials);
    keepBest(mends, trials);
    if (fits(start.trial))
        return mends;

    const bool easy = !mends.empty() && !offloads(mends.front().trial->run);
    const Estimate& given = start.trial->estimate;
    if (given.poolVerdicts[Pool::Shm] != Verdict::Fits) {
        // The container's setting is the cause, whatever else happens to get round it.
        auto roomier = mendByOtherHardware(start, trials, 1);
        mends.insert(mends.begin(), roomier.begin(), roomier.end());
        return mends;
    }
    for (Mend& mend : mendByOtherTraining(start, trials, easy ? 1 : 2)) {
        if (!easy || !extends(mend, mends.front(), layoutOf(start.trial->run)))
            mends.push_back(std::move(mend));
    }
    const bool shortOfRoom = given.limit != Limit::Gpu && given.limit != Limit::Config;
    if (!easy || shortOfRoom)
        std::ranges::move(mendByOtherHardware(start, trials, 2), std::back_inserter(mends));
    return mends;
}

} // namespace

std::vector<Fix> findFixes(const Plan& plan)
{
    auto trials = Trials::from(plan);
    if (!trials)
        return {};
    const Estimate& given = trials->start()->estimate;
    const bool fitsAsGiven = given.verdict == Verdict::Fits;
    if (given.verdict == Verdict::Unknown || (fitsAsGiven && !crawls(given.speed)))
        return {};
    const Mend start = firstMend(*trials);
    std::vector<Fix> fixes;
    for (const Mend& mend : fitsAsGiven ? mendSpeed(start, *trials) : mendMemory(start, *trials)) {
        if (fixes.size() < mostFixes)
            fixes.push_back(toFix(mend, *trials));
    }
    return fixes;
}

Json toJson(const std::vector<Fix>& fixes, const Plan& before)
{
    Json list = Json::array();
    for (const Fix& fix : fixes) {
        Json& json = list.emplace_back(Json{{"title", fix.title}});
        if (!fix.caveat.isEmpty())
            json["caveat"] = fix.caveat;
        if (!fix.command.isEmpty())
            json["command"] = fix.command;
        if (fix.plan)
            json["changes"] = differences(before, *fix.plan);
        if (fix.estimate)
            json["estimate"] = toJson(*fix.estimate);
    }
    return list;
}

} // namespace headroom
