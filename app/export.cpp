#include "core/export/export.h"
#include "app/command.h"
#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/estimate/estimatejson.h"

namespace headroom {
namespace {

void reportExport(Json result, const QByteArray& plain, const Run& run, const Arguments& arguments)
{
    Json& findings = result["findings"] = Json::array();
    for (const Finding& finding : exportWarnings(run)) {
        findings.push_back(toJson(finding));
        if (!arguments.json())
            printNote("headroom: " + message(finding));
    }
    print(arguments.json() ? prettyJson(result) : plain);
}

Result<void> exportOne(const Run& run, ExportOptions options, const Arguments& arguments)
{
    const auto format = choiceNamed<Format>(arguments.value("--format"));
    if (!format)
        return failIn("--format", format.error());
    const auto text = exportText(*format, run, options);
    if (!text)
        return fail(text.error());
    const QString path = arguments.value("--output");
    if (arguments.has("--output") && path != "-")
        return writeExport(path, text->toUtf8(), arguments.overwrite()).map([&] {
            reportExport({{"files", {path}}}, {}, run, arguments);
        });
    // A config that is JSON already is printed as it is.
    Arguments shown = arguments;
    if (fileName(*format).endsWith(u".json"))
        shown.options.remove("--json");
    reportExport({{"format", nameOf(*format)}, {"name", fileName(*format)}, {"text", *text}}, text->toUtf8(), run,
                 shown);
    return {};
}

Result<int> runExport(const Arguments& arguments)
{
    const bool bundle = arguments.has("--bundle");
    if (bundle ? arguments.has("--format") || arguments.has("--output") : !arguments.has("--format"))
        return fail(Tr::tr("give either --format, with or without -o, or --bundle."));
    const auto resolved = resolvedFromArguments(arguments);
    if (!resolved)
        return fail(resolved.error());
    const Plan& plan = resolved->plan;
    const Run& run = resolved->run;
    const ExportOptions options{.automatic = arguments.has("--auto")};
    if (!bundle)
        return exportOne(run, options, arguments).map([] { return 0; });
    return writeBundle(plan, arguments.value("--bundle"), options, arguments.overwrite())
        .map([&](const QStringList& paths) {
            reportExport({{"files", std::vector(paths.begin(), paths.end())}}, paths.join('\n').toUtf8() + '\n', run,
                         arguments);
            return 0;
        });
}

} // namespace

Command exportCommand()
{
    return {
        "export",
        "[PLAN]",
        QT_TRANSLATE_NOOP("headroom::Tr", "Write the configs and scripts that start a plan's run."),
        {
            {"--format", Option::Kind::Value, "FORMAT",
             QT_TRANSLATE_NOOP(
                 "headroom::Tr",
                 "ds-config, accelerate, launch, slurm, kubernetes, python, fsdp-config or requirements.")},
            {"-o,--output", Option::Kind::Value, "FILE",
             QT_TRANSLATE_NOOP("headroom::Tr", "Write to this file instead of standard output.")},
            {"--bundle", Option::Kind::Value, "DIR",
             QT_TRANSLATE_NOOP("headroom::Tr", "Write every format that applies, and plan.json, into this folder.")},
            {"--auto", Option::Kind::Flag, nullptr,
             QT_TRANSLATE_NOOP("headroom::Tr", "In ds_config.json, write \"auto\" where the Trainer fills it in.")},
            {"--force", Option::Kind::Flag, nullptr, QT_TRANSLATE_NOOP("headroom::Tr", "Replace files that exist.")},
        },
        runExport};
}

} // namespace headroom
