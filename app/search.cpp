#include "app/advicetext.h"
#include "app/command.h"
#include "core/base/json.h"
#include "core/base/tr.h"

namespace headroom {
namespace {

Result<int> runSearch(const Arguments& arguments)
{
    const auto goal = arguments.has("--goal") ? choiceNamed<Goal>(arguments.value("--goal")) : Goal::Fastest;
    if (!goal)
        return failIn("--goal", goal.error());
    const auto resolved = resolvedFromArguments(arguments);
    if (!resolved)
        return fail(resolved.error());
    const Plan& plan = resolved->plan;
    const auto result = search(plan, {.goal = *goal, .locks = arguments.values("--lock")});
    if (!result)
        return failIn("--lock", result.error());
    if (arguments.json())
        print(prettyJson(toJson(*result, plan)));
    else
        printLine(searchText(*result, plan));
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
