#include "app/command.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/tr.h"
#include "ui/proposal/formats.h"

namespace headroom {
namespace {

Result<std::optional<double>> positiveOption(const Arguments& arguments, const QString& name)
{
    if (!arguments.has(name))
        return std::nullopt;
    const auto figure = positiveFigure(arguments.value(name));
    return figure ? figure : failIn(name, figure.error());
}

Result<ProposalTerms> termsFromArguments(const Arguments& arguments)
{
    auto inventory = arguments.has("--inventory") ? loadInventory(arguments.values("--inventory")) : Inventory();
    const auto hours = positiveOption(arguments, "--deadline-hours");
    const auto budget = positiveOption(arguments, "--budget");
    if (!inventory || !hours || !budget)
        return fail(!inventory ? inventory.error() : !hours ? hours.error() : budget.error());
    for (const QString& price : arguments.values("--price")) {
        if (!price.contains('='))
            return failAt("--price", Tr::tr("%1 is not of the form NAME=DOLLARS.").arg(quoted(price)));
        if (const auto set = setPrice(*inventory, price.section('=', 0, -2), price.section('=', -1).toDouble()); !set)
            return failIn("--price", set.error());
    }
    return ProposalTerms{*inventory, arguments.values("--provider"),
                         *hours ? std::optional(hour * **hours) : std::nullopt, *budget};
}

Result<Letterhead> letterheadFromArguments(const Arguments& arguments)
{
    const QString currency = arguments.value("--currency").trimmed();
    const bool converts = !currency.isEmpty() && currency.compare(u"USD", Qt::CaseInsensitive) != 0;
    if (converts != arguments.has("--rate"))
        return fail(Tr::tr("give --currency and --rate together, such as --currency EUR --rate 0.92."));
    return positiveOption(arguments, "--rate").map([&](std::optional<double> rate) {
        return Letterhead{arguments.value("--title"), arguments.value("--author"), converts ? currency : QString(),
                          rate.value_or(1), QDate::currentDate()};
    });
}

Result<QPageSize::PageSizeId> paperFromArguments(const Arguments& arguments)
{
    const QString name = arguments.value("--paper").toLower();
    if (arguments.has("--paper") && name != "a4" && name != "letter")
        return failIn("--paper", notOneOf(name, {"a4", "letter"}));
    return name == "letter" ? QPageSize::Letter : QPageSize::A4;
}

Result<int> runProposal(const Arguments& arguments)
{
    const QString path = arguments.value("--output");
    const bool saves = arguments.has("--output");
    if (const auto format = documentFormat(path); saves && !format)
        return failIn("--output", format.error());
    const auto paper = paperFromArguments(arguments);
    const auto letterhead = letterheadFromArguments(arguments);
    if (!paper || !letterhead)
        return fail(!paper ? paper.error() : letterhead.error());
    const auto plan = planFromArguments(arguments);
    const auto terms = plan.and_then([&](const Plan& /*read*/) { return termsFromArguments(arguments); });
    if (!terms)
        return fail(terms.error());
    const auto proposal = propose(*plan, *terms);
    if (!proposal)
        return proposal.error().key.startsWith(u"--") ? fail(proposal.error())
                                                      : failInPlan(arguments, proposal.error());
    for (const Finding& finding : terms->inventory.findings) {
        if (finding.type->severity != Severity::Note)
            printNote("headroom: " + message(finding));
    }
    const Document document = writeUp(*proposal, *letterhead);
    if (const auto saved = saves ? saveDocument(document, path, *paper, arguments.overwrite()) : Result<void>(); !saved)
        return fail(saved.error());
    if (arguments.json())
        print(prettyJson(toJson(*proposal)));
    else
        printLine(toSummary(document));
    return 0;
}

} // namespace

Command proposalCommand()
{
    using Kind = Option::Kind;
    return {
        "proposal",
        "[PLAN]",
        QT_TRANSLATE_NOOP("headroom::Tr", "Say which machine to use, rent or buy, and write the case for it."),
        {
            {"-o,--output", Kind::Value, "FILE", QT_TRANSLATE_NOOP("headroom::Tr", "Write it as .pdf, .html or .md.")},
            {"--inventory", Kind::Repeated, "FILE",
             QT_TRANSLATE_NOOP("headroom::Tr", "Your own machines: an inventory, or anything that inventory reads.")},
            {"--provider", Kind::Repeated, "NAME",
             QT_TRANSLATE_NOOP("headroom::Tr", "Beside your own machines, offer only this provider's.")},
            {"--deadline-hours", Kind::Value, "H",
             QT_TRANSLATE_NOOP("headroom::Tr", "The longest that the run may take.")},
            {"--budget", Kind::Value, "USD", QT_TRANSLATE_NOOP("headroom::Tr", "The most for purchase plus run.")},
            {"--price", Kind::Repeated, "NAME=USD",
             QT_TRANSLATE_NOOP("headroom::Tr", "Your price for a machine, a GPU, ram, disk or electricity.")},
            {"--title", Kind::Value, "TEXT", QT_TRANSLATE_NOOP("headroom::Tr", "The title. Default: the plan's name.")},
            {"--author", Kind::Value, "TEXT", QT_TRANSLATE_NOOP("headroom::Tr", "Who proposes it.")},
            {"--currency", Kind::Value, "CODE", QT_TRANSLATE_NOOP("headroom::Tr", "Show prices in this currency.")},
            {"--rate", Kind::Value, "N", QT_TRANSLATE_NOOP("headroom::Tr", "Units of that currency to the US dollar.")},
            {"--paper", Kind::Value, "SIZE", QT_TRANSLATE_NOOP("headroom::Tr", "a4 (the default) or letter.")},
            {"--force", Kind::Flag, nullptr, QT_TRANSLATE_NOOP("headroom::Tr", "Replace a file that exists.")},
        },
        runProposal,
        [](const Arguments& arguments) {
            const auto format = documentFormat(arguments.value("--output"));
            return format && *format != DocumentFormat::Markdown ? Surface::Offscreen : Surface::Terminal;
        }};
}

} // namespace headroom
