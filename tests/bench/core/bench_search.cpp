#include "core/advice/search.h"
#include "tests/bench/frame/bench.h"

namespace headroom::bench {
namespace {

void reportSearch(const QString& what, const Plan& plan, const SearchOptions& options)
{
    Count tried = 0;
    const Seconds time = medianTime([&] { tried = search(plan, options).value().tried; });
    report(QStringLiteral("Search: %1 (%2 estimates)").arg(what).arg(tried), time, milliseconds(100));
}

} // namespace

HEADROOM_BENCH(search)
{
    const Plan starter = planFrom({}, "starter");
    for (const Goal goal : {Goal::Fastest, Goal::Cheapest, Goal::LargestBatch, Goal::LongestSequence})
        reportSearch(nameOf(goal), starter, {.goal = goal});
    reportSearch("the fastest one only", starter, {.most = 1});
    reportSearch("nothing fits", planFrom({"model=Llama-3.1-405B"}, "starter"), {});
    for (const char* example : {"alma-gemma", "alma-zero2-offload"}) {
        const Plan plan = planFrom({}, example);
        report(QStringLiteral("Fixes for `%1`").arg(example), medianTime([&] {
                   const auto fixes = findFixes(plan);
                   keep(&fixes);
               }));
    }
}

} // namespace headroom::bench
