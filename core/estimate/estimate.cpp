#include "core/estimate/estimate.h"

#include "core/estimate/advisories.h"
#include "core/memory/memory.h"
#include "core/plan/resolve.h"

namespace headroom {
namespace {

// File systems and /dev/shm fail a little before they are full.
constexpr double storageMargin = 1.03;

Bytes leastNeed(const Estimate& estimate, Pool pool)
{
    if (pool == Pool::Gpu)
        return estimate.memory.gpu.least;
    return pool == Pool::Host ? estimate.memory.leastHost : estimate.need(pool);
}

Phase firstPhaseOver(const Estimate& estimate, Pool pool)
{
    const Usage& usage = estimate.usage(pool);
    const Bytes overhead = leastNeed(estimate, pool) - usage.peak().total;
    // The replay is of a late step. Earlier ones are lighter, so within a step the run dies where it is fullest.
    const auto inStep = [](Phase phase) { return phase >= Phase::Forward && phase <= Phase::Step; };
    for (const Phase phase : allPhases) {
        if (estimate.memory.happens[phase] && usage.phases[phase].total + overhead > usage.capacity)
            return inStep(phase) && inStep(usage.peakPhase) ? usage.peakPhase : phase;
    }
    return usage.peakPhase;
}

void judgePools(Estimate& estimate)
{
    for (const Pool pool : allPools) {
        const auto& capacity = estimate.usage(pool).capacity;
        if (!capacity || comfortableCapacity(estimate, pool) <= *capacity)
            continue;
        const Verdict verdict = leastNeed(estimate, pool) > *capacity ? Verdict::Fails : Verdict::Tight;
        const Phase phase = firstPhaseOver(estimate, pool);
        estimate.poolVerdicts[pool] = verdict;
        if (verdict > estimate.verdict || (verdict == estimate.verdict && phase < estimate.limitPhase)) {
            estimate.verdict = verdict;
            estimate.limit = limitOf(pool);
            estimate.limitPhase = phase;
        }
    }
}

} // namespace

const Finding* Estimate::findingWith(Consequence consequence) const
{
    const auto found = std::ranges::find(findings, consequence, [](const Finding& f) { return f.type->consequence; });
    return found == findings.end() ? nullptr : &*found;
}

Bytes comfortableCapacity(const Estimate& estimate, Pool pool)
{
    if (pool == Pool::Gpu)
        return estimate.memory.gpu.leastHigh;
    return estimate.need(pool) * (pool == Pool::Host ? hostMargin : storageMargin);
}

Estimate estimate(const Run& run)
{
    Estimate result{.parameters = countParameters(run),
                    .memory = estimateMemory(run),
                    .speed = estimateSpeed(run),
                    .findings = run.findings};
    addAdvisories(run, result);
    judgePools(result);
    if (result.findingWith(Consequence::CannotStart)) {
        result.verdict = Verdict::Fails;
        result.limit = Limit::Config;
    } else if (result.findingWith(Consequence::Unknown)) {
        // What is not modelled may save memory as well as take it.
        result.verdict = Verdict::Unknown;
        result.limit = Limit::None;
    }
    return result;
}

Result<Estimate> estimate(const Plan& plan)
{
    return resolve(plan).map([](const Run& run) { return estimate(run); });
}

} // namespace headroom
