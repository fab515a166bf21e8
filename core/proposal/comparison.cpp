#include "core/base/format.h"
#include "core/base/tr.h"
#include "core/estimate/wording.h"
#include "core/proposal/writer.h"

// The options side by side: their costs, the chart, the user's own machines, and renting against buying.
namespace headroom {
namespace {

block::Table costTable(const Writer& writer)
{
    block::Table table{{{{}, 4},
                        {Tr::tr("Machine and settings"), 52},
                        {Tr::tr("Purchase"), 16, true},
                        {Tr::tr("An hour"), 13, true},
                        {Tr::tr("Time"), 15, true},
                        {Tr::tr("Run"), 14, true}},
                       {},
                       !writer.proposal.options.empty()};
    for (const Listed& listed : writer.listed()) {
        const Choice& choice = listed.choice;
        const auto& training = choice.run.training;
        const QString settings = Tr::tr("%1, %2, batch %3 × %4")
                                     .arg(describeStrategy(choice.run), nameOf(training.precision),
                                          formatCount(training.microBatch), formatCount(training.gradAccum));
        const QString hourly = writer.money(choice.dollarsPerHour());
        table.rows.push_back({letterOf(table.rows.size()),
                              (QStringList{nameOf(choice), settings} + choice.caveats).join('\n'),
                              choice.purchase > 0 ? writer.money(choice.purchase) : QStringLiteral("–"),
                              choice.paysElectricity ? hourly + '\n' + Tr::tr("electricity") : hourly,
                              longDuration(choice.time), writer.money(choice.runCost)});
    }
    return table;
}

block::Chart costChart(const Writer& writer)
{
    const Proposal& proposal = writer.proposal;
    const Letterhead& head = writer.letterhead;
    block::Chart chart{
        .timeAxis = Tr::tr("Time, in hours"),
        .costAxis = Tr::tr("Purchase plus run, in %1").arg(head.currency.isEmpty() ? "USD" : shortText(head.currency)),
        .caption = Tr::tr("Each dot is a machine on which the run fits; lower and further left is better. Both scales "
                          "are logarithmic.")};
    if (proposal.terms.deadline || proposal.terms.budget)
        chart.caption += ' ' + Tr::tr("Hollow dots miss the terms.");
    const auto add = [&](const Choice& choice, const QString& mark) {
        chart.points.push_back({choice.time / hour, head.converted(choice.total()), mark, proposal.qualifies(choice)});
    };
    for (const Choice& choice : proposal.fitting)
        add(choice, {});
    std::size_t index = 0;
    for (const Listed& listed : writer.listed())
        add(listed.choice, letterOf(index++));
    if (proposal.terms.deadline)
        chart.deadlineHours = *proposal.terms.deadline / hour;
    if (proposal.terms.budget)
        chart.budget = head.converted(*proposal.terms.budget);
    return chart;
}

void writeOwnMachines(Writer& writer)
{
    const Proposal& proposal = writer.proposal;
    block::Table table{{{Tr::tr("Machine"), 52}, {Tr::tr("Can it run this?"), 48}}};
    for (const Choice& choice : proposal.fitting) {
        if (choice.acquire != Acquire::Own)
            continue;
        const QString form = !proposal.meetsDeadline(choice) ? Tr::tr("Too late: %1, for %2")
            : !proposal.meetsBudget(choice)                  ? Tr::tr("Over budget: %1, for %2")
                                                             : Tr::tr("Yes: %1, for %2");
        table.rows.push_back(
            {nameOf(choice) + '\n' + gpusOf(choice),
             form.arg(longDuration(choice.time), writer.money(choice.runCost)) + '\n' + describeStrategy(choice.run)});
    }
    for (const RuledOut& out : proposal.ruledOut) {
        if (out.owned)
            table.rows.push_back({shortText(out.machine) + '\n' + shortText(describeMachine({{}, out.hardware})),
                                  out.unknownGpu ? Tr::tr("Not tried: its GPU is not named or not defined")
                                                 : Tr::tr("No: no settings fit")});
    }
    if (table.rows.empty())
        return;
    writer.heading(Tr::tr("Our own machines"));
    writer.blocks.emplace_back(table);
}

// The machine, and where the reader can find it.
QString nameAmongOptions(const Writer& writer, const Choice& choice)
{
    const auto listed = writer.listed();
    const auto found = std::ranges::find_if(listed, [&](const Listed& other) {
        return other.choice.offer == choice.offer && other.choice.run.gpus() == choice.run.gpus();
    });
    if (found == listed.end())
        return Tr::tr("%1 (%2, not among the options)").arg(nameOf(choice), gpusOf(choice));
    return Tr::tr("%1 (option %2)").arg(nameOf(choice), letterOf(found - listed.begin()));
}

void writeBreakEven(Writer& writer)
{
    writer.heading(Tr::tr("Renting against buying"));
    const auto& even = writer.proposal.breakEven;
    if (!even) {
        writer.paragraph(Tr::tr("There is no break-even to give: the catalog has no pair of a rental and a purchase "
                                "that both do the run in time, with the purchase the cheaper to run."));
        return;
    }
    const Choice& bought = even->bought;
    const QString runs = formatNumber(std::ceil(even->runs), 0);
    writer.paragraph(
        Tr::tr("Renting %1 costs %2 each time. For many such runs, the machine to buy is %3, at %4 (price: %5); there "
               "a run takes %6 and %7 of electricity.")
            .arg(nameAmongOptions(writer, even->rented), writer.money(even->rented.runCost),
                 nameAmongOptions(writer, bought), writer.money(bought.purchase), writer.priceSource(bought),
                 longDuration(bought.time), writer.money(bought.runCost))
        + ' '
        + (writer.proposal.perBillionTokens
               ? Tr::tr("Buying breaks even after %1 rented GPU-hours: %2 billion tokens, or %3 of constant use.")
               : Tr::tr("Buying breaks even after %1 rented GPU-hours: run number %2, or %3 of constant use."))
              .arg(formatNumber(even->gpuHours(), 0), runs, longDuration(bought.time * even->runs)));
}

} // namespace

void writeOptions(Writer& writer)
{
    if (!writer.listed().empty()) {
        writer.heading(Tr::tr("The options"));
        writer.blocks.emplace_back(costTable(writer));
        writer.heading(Tr::tr("Cost against time"));
        writer.blocks.emplace_back(costChart(writer));
        writeBreakEven(writer);
    }
    writeOwnMachines(writer);
}

} // namespace headroom
