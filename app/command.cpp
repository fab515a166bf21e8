#include "app/command.h"

#include "core/plan/planjson.h"
#include "core/plan/resolve.h"

namespace headroom {

Result<void> applySets(Plan& plan, const Arguments& arguments)
{
    for (const QString& assignment : arguments.values("--set")) {
        if (const auto set = setFromText(plan, assignment); !set)
            return failIn("--set", set.error());
    }
    return {};
}

Result<Plan> planFromArguments(const Arguments& arguments)
{
    auto plan = arguments.operands.isEmpty() ? Plan() : loadPlan(arguments.operands.front());
    if (const auto set = plan ? applySets(*plan, arguments) : Result<void>(); !set)
        return fail(set.error());
    return plan;
}

Result<ResolvedPlan> resolvedFromArguments(const Arguments& arguments)
{
    return planFromArguments(arguments).and_then([&](const Plan& plan) -> Result<ResolvedPlan> {
        const auto run = resolve(plan);
        if (!run)
            return failInPlan(arguments, run.error());
        return ResolvedPlan{plan, *run};
    });
}

tl::unexpected<Error> failInPlan(const Arguments& arguments, const Error& error)
{
    return arguments.operands.isEmpty() ? fail(error) : failIn(displayName(arguments.operands.front()), error);
}

} // namespace headroom
