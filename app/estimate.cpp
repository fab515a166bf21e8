#include "app/advicetext.h"
#include "app/command.h"
#include "app/estimatetext.h"
#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/tr.h"
#include "core/estimate/estimatejson.h"
#include "core/plan/planjson.h"
#include "core/plan/resolve.h"

#include <QFileInfo>

namespace headroom {
namespace {

constexpr Bytes batchLimit = MiB * 128;

Json estimateJson(const Run& run, const Estimate& result, const Arguments& arguments)
{
    Json json = toJson(result);
    if (arguments.has("--explain"))
        json["explain"] = explanationJson(run, result);
    return json;
}

Result<Run> runOnLine(const QString& line, const QString& folder, const Arguments& arguments)
{
    if (line.size() > wholeBytes(documentLimit))
        return fail(Tr::tr("longer than the limit of %1.").arg(formatBytes(documentLimit)));
    auto plan = parseJson(line).and_then([&](const Json& json) { return planFromJson(json, folder); });
    if (!plan)
        return fail(plan.error());
    return applySets(*plan, arguments).and_then([&] { return resolve(*plan); });
}

Result<int> runBatch(const Arguments& arguments)
{
    if (!arguments.operands.isEmpty())
        return fail(Tr::tr("give either a plan or --batch, not both."));
    const QString path = arguments.value("--batch");
    const auto text = readText(path, batchLimit);
    if (!text)
        return fail(text.error());
    bool allFit = true;
    Count number = 0;
    for (const QStringView line : QStringView(*text).tokenize(u'\n')) {
        ++number;
        if (line.trimmed().isEmpty())
            continue;
        const auto run = runOnLine(line.toString(), QFileInfo(path).path(), arguments);
        if (!run) {
            allFit = false;
            print(compactJson({{"error", QStringLiteral("line %1: ").arg(number) + run.error().message}}) + '\n');
            continue;
        }
        const Estimate result = estimate(*run);
        allFit = allFit && result.verdict == Verdict::Fits;
        print(compactJson(estimateJson(*run, result, arguments)) + '\n');
    }
    return arguments.has("--check") && !allFit ? 1 : 0;
}

Result<int> runEstimate(const Arguments& arguments)
{
    if (arguments.has("--batch"))
        return runBatch(arguments);
    const auto resolved = resolvedFromArguments(arguments);
    if (!resolved)
        return fail(resolved.error());
    const Plan& plan = resolved->plan;
    const Run& run = resolved->run;
    const Estimate result = estimate(run);
    const auto fixes = findFixes(plan);
    if (arguments.json()) {
        Json json = estimateJson(run, result, arguments);
        json["fixes"] = Json::array();
        for (const Fix& fix : fixes)
            json["fixes"].push_back(toJson(fix, plan));
        print(prettyJson(json));
    } else {
        printLine(estimateText(run, result));
        if (!fixes.empty())
            printLine('\n' + Tr::tr("Fixes") + '\n' + fixesText(fixes, plan));
        if (arguments.has("--explain"))
            printLine(explanationText(run, result));
    }
    return arguments.has("--check") && result.verdict != Verdict::Fits ? 1 : 0;
}

} // namespace

Command estimateCommand()
{
    return {"estimate",
            "[PLAN]",
            QT_TRANSLATE_NOOP("headroom::Tr", "Say whether a plan fits, and what it needs."),
            {
                {"--explain", Option::Kind::Flag, nullptr,
                 QT_TRANSLATE_NOOP("headroom::Tr", "List what is alive at each peak, with its arithmetic.")},
                {"--check", Option::Kind::Flag, nullptr,
                 QT_TRANSLATE_NOOP("headroom::Tr", "Exit with 1 unless the plan fits.")},
                {"--batch", Option::Kind::Value, "FILE",
                 QT_TRANSLATE_NOOP("headroom::Tr", "Read a plan per line, and print a JSON result per line.")},
            },
            runEstimate};
}

} // namespace headroom
