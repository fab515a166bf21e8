#include "app/advicetext.h"
#include "app/command.h"
#include "core/base/json.h"
#include "core/base/suggest.h"
#include "core/base/text.h"
#include "core/base/tr.h"
#include "core/plan/resolve.h"

namespace headroom {
namespace {

Result<Goal> goalFromArguments(const Arguments& arguments)
{
    if (!arguments.has("--goal"))
        return Goal::Fastest;
    const QString word = arguments.value("--goal");
    const QStringList names(choiceNames<Goal>.begin(), choiceNames<Goal>.end());
    if (!names.contains(word))
        return failAt("--goal",
                      Tr::tr("%1 is not one of: %2.").arg(quoted(word), names.join(", ")) + didYouMean(word, names));
    return static_cast<Goal>(names.indexOf(word));
}

Result<int> runSearch(const Arguments& arguments)
{
    const auto goal = goalFromArguments(arguments);
    if (!goal)
        return fail(goal.error());
    const auto plan = planFromArguments(arguments);
    if (!plan)
        return fail(plan.error());
    if (const auto run = resolve(*plan); !run)
        return failInPlan(arguments, run.error());
    const auto result = search(*plan, {.goal = *goal, .locks = arguments.values("--lock")});
    if (!result)
        return failIn("--lock", result.error());
    if (arguments.json())
        print(prettyJson(toJson(*result, *plan)));
    else
        printLine(searchText(*result, *plan));
    return 0;
}

} // namespace

Command searchCommand()
{
    return {
        "search",
        "[PLAN]",
        QT_TRANSLATE_NOOP("headroom::Tr", "Find the best way to run a plan on its hardware."),
        {
            {"--goal", Option::Kind::Value, "GOAL",
             QT_TRANSLATE_NOOP("headroom::Tr", "fastest (the default), cheapest, largest-batch or longest-sequence.")},
            {"--lock", Option::Kind::Repeated, "KEY",
             QT_TRANSLATE_NOOP("headroom::Tr", "Keep a key, or a whole section, as it is. May be repeated.")},
        },
        runSearch};
}

} // namespace headroom
