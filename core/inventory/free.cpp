#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>

// The RAM in free, /proc/meminfo, top and a container's control group.
namespace headroom {
namespace {

double baseOfFree(const Output& output)
{
    return output.command.contains(u"--si") ? 1000 : 1024;
}

std::optional<Bytes> unitOfFree(const Output& output)
{
    if (!wordsOf(output.command).contains("free"))
        return std::nullopt;
    // --kilo, --mega, --giga and --tera use powers of 1000, as all units do under --si.
    const std::pair<QStringView, int> decimal[] = {{u"--kilo", 1}, {u"--mega", 2}, {u"--giga", 3}, {u"--tera", 4}};
    for (const auto& [flag, power] : decimal) {
        if (output.command.contains(flag))
            return Bytes{std::pow(1000.0, power)};
    }
    const int power = output.command.contains(u"--tebi") ? 4
        : output.hasFlag('g', u"--gibi")                 ? 3
        : output.hasFlag('m', u"--mebi")                 ? 2
                                                         : 1;
    return output.hasFlag('b', u"--bytes") ? Bytes{1} : Bytes{std::pow(baseOfFree(output), power)};
}

// Guesses the unit of a bare figure: the one that puts it between 4 GiB and 4 TiB.
Bytes likelyRam(double figure)
{
    Bytes ram{figure};
    for (int step = 0; step < 3 && ram < GiB * 4; ++step)
        ram = ram * 1024;
    return ram;
}

// Recognises free's "Mem:" row in any language: five to seven sizes, with a known label or under a header of as many
// words.
bool isMemoryRow(const QString& label, const QStringList& figures, const QString& above)
{
    static const QRegularExpression known(QStringLiteral("^(?:Mem|Mém|Speicher|内存|メモリ|Память)"));
    const auto isSize = [](const QString& word) { return toolSize(word, KiB).has_value(); };
    if (figures.size() < 5 || figures.size() > 7 || !std::ranges::all_of(figures, isSize))
        return false;
    return known.match(label).hasMatch()
        || (wordsOf(above).size() == figures.size() && above.contains('/')
            && std::ranges::none_of(above, [](QChar c) { return c.isDigit(); }));
}

} // namespace

void readFree(const Output& output, NodeReport& host)
{
    static const QRegularExpression top(QStringLiteral(R"(^([KMG]iB) Mem ?: *([\d.,]{1,20})[ +]total)"));
    constexpr qsizetype widestRow = 200;
    const bool isLimit = output.command.contains(u"memory.max") || output.command.contains(u"memory.limit_in_bytes");
    QString above;
    for (const QString& line : output.lines) {
        if (line.size() > widestRow || line.trimmed().isEmpty())
            continue;
        const auto [label, rest] = splitAtColon(line);
        if (const auto limit = isLimit ? toolSize(line, Bytes{1}) : std::nullopt) {
            constexpr Bytes unlimited = GiB * 1e6;
            if (*limit < unlimited)
                host.ramLimit = std::min(*limit, host.ramLimit.value_or(*limit));
        } else if (const auto total = label == "MemTotal" ? toolSize(rest) : std::nullopt) {
            host.seeRam(*total);
        } else if (label.endsWith(u"iB Mem")) {
            const auto match = top.match(line);
            if (const auto ram = toolSize(QString(match.captured(2) + match.captured(1))))
                host.seeRam(*ram);
        } else if (const QStringList figures = wordsOf(rest); isMemoryRow(label, figures, above)) {
            if (const auto ram = toolSize(figures.front(), unitOfFree(output), baseOfFree(output)))
                host.seeRam(*ram);
            else
                host.guessedRam = likelyRam(figures.front().toDouble());
        }
        above = line;
    }
}

} // namespace headroom
