#include "core/proposal/writer.h"

#include "core/base/format.h"
#include "core/base/tr.h"

namespace headroom {

std::vector<Listed> Writer::listed() const
{
    std::vector<Listed> all = proposal.options;
    for (const Choice& choice : proposal.nearMisses)
        all.push_back({choice});
    return all;
}

QString Writer::priceSource(const Choice& choice) const
{
    if (choice.offer && !proposal.terms.replacesPriceOf(*choice.offer))
        return describePriceSource(*choice.offer);
    if (choice.acquire == Acquire::Upgrade)
        return Tr::tr("undated, indicative");
    return !choice.offer && choice.paysElectricity ? Tr::tr("electricity only") : Tr::tr("our own price");
}

QString letterOf(std::size_t index)
{
    return QChar(static_cast<char16_t>(u'A' + index));
}

QString shortText(const QString& text)
{
    constexpr qsizetype longest = 120;
    QString line = text;
    std::replace_if(line.begin(), line.end(), [](QChar c) { return c.category() == QChar::Other_Control; }, ' ');
    line = line.simplified();
    return line.size() > longest ? line.left(line[longest].isLowSurrogate() ? longest - 1 : longest) + u'…' : line;
}

QString nameOf(const Choice& choice)
{
    const Count nodes = choice.run.hardware.nodes;
    return nodes == 1 ? shortText(choice.machine)
                      : Tr::tr("%1 (%2 nodes)").arg(shortText(choice.machine), formatCount(nodes));
}

QString actionOf(const Choice& choice)
{
    switch (choice.acquire) {
    case Acquire::Own: return Tr::tr("Use %1").arg(nameOf(choice));
    case Acquire::Upgrade:
        return (choice.hypothetical ? Tr::tr("Upgrade the plan's hardware with %1").arg(choice.additions.join(", "))
                                    : Tr::tr("Upgrade %1 with %2").arg(nameOf(choice), choice.additions.join(", ")));
    case Acquire::Rent: return Tr::tr("Rent %1 from %2").arg(gpusOf(choice), choice.offer->provider);
    case Acquire::Buy: break;
    }
    return Tr::tr("Buy %1").arg(nameOf(choice));
}

QString particularsOf(const Choice& choice)
{
    return choice.acquire == Acquire::Rent ? nameOf(choice).mid(choice.offer->provider.size() + 1) : gpusOf(choice);
}

QString gpusOf(const Choice& choice)
{
    return QStringLiteral("%1\u00a0×\u00a0%2")
        .arg(formatCount(choice.run.gpus()), shortText(choice.run.hardware.gpu.name));
}

QString longDuration(Seconds time)
{
    const auto figure = [](double value) {
        const bool isWhole = value > 1.5 && std::abs(value - std::round(value)) < 0.05;
        return formatNumber(value, value < 9.95 && !isWhole ? 1 : 0);
    };
    constexpr Seconds day = hour * 24;
    if (time < hour)
        return Tr::tr("%1 minutes").arg(figure(std::max(0.1, time.count / 60)));
    if (time < day * 3)
        return Tr::tr("%1 hours").arg(figure(time / hour));
    return time < day * 730 ? Tr::tr("%1 days").arg(figure(time / day))
                            : Tr::tr("%1 years").arg(figure(time / day / 365.25));
}

} // namespace headroom
