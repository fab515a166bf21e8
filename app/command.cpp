#include "app/command.h"

#include "core/plan/planjson.h"
#include "core/resolve/resolve.h"

namespace headroom {
namespace {

Result<Plan> readPlanArguments(const Arguments& arguments, Findings& leftOut)
{
    auto plan = arguments.operands.isEmpty() ? Plan() : loadPlan(arguments.operands.front(), &leftOut);
    if (!plan)
        return plan;
    const auto set = setFromUser(*plan, arguments.values("--set"));
    if (!set)
        return failIn("--set", set.error());
    leftOut.append(set->constData(), set->size());
    for (const Finding& finding : leftOut)
        printNote("headroom: " + message(finding));
    return plan;
}

} // namespace

Result<void> applySets(Plan& plan, const Arguments& arguments)
{
    if (const auto set = setFromUser(plan, arguments.values("--set")); !set)
        return failIn("--set", set.error());
    return {};
}

Result<Plan> planFromArguments(const Arguments& arguments)
{
    Findings leftOut;
    return readPlanArguments(arguments, leftOut);
}

Result<ResolvedPlan> resolvedFromArguments(const Arguments& arguments)
{
    Findings leftOut;
    return readPlanArguments(arguments, leftOut).and_then([&](const Plan& plan) -> Result<ResolvedPlan> {
        auto run = resolve(plan);
        if (!run)
            return failInPlan(arguments, run.error());
        if (arguments.json()) // a program reads its findings there, and not on standard error
            run->findings.append(leftOut.constData(), leftOut.size());
        return ResolvedPlan{plan, *run};
    });
}

tl::unexpected<Error> failInPlan(const Arguments& arguments, const Error& error)
{
    return arguments.operands.isEmpty() ? fail(error) : failIn(displayName(arguments.operands.front()), error);
}

} // namespace headroom
