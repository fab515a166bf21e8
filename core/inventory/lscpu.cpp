#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>
#include <QSet>

// lscpu in any of its layouts and common languages, lscpu -J and /proc/cpuinfo.
namespace headroom {
namespace {

// A terminal's width breaks the list of flags, also inside a word.
std::optional<CpuSimd> simdInFlags(const QStringList& lines, qsizetype at)
{
    QString flags = lines[at];
    for (++at; at < lines.size() && !lines[at].contains(':') && !lines[at].trimmed().isEmpty(); ++at)
        flags += lines[at].trimmed();
    if (flags.contains(u"avx512"))
        return CpuSimd::Avx512;
    if (flags.contains(u"avx2"))
        return CpuSimd::Avx2;
    // A list that is cut off before avx2 would appear does not prove that the CPU lacks it.
    const bool isCut = flags.trimmed().endsWith(u"...") || !(flags.contains(u"lahf_lm") || flags.contains(u"asimd"));
    return isCut ? std::nullopt : std::optional(CpuSimd::None);
}

QStringList fieldsOfLscpuJson(const QString& text)
{
    static const QRegularExpression field(
        QStringLiteral(R"re("field": ?"([^"]{1,80})",\s{0,40}"data": ?"([^"]*+)")re"));
    QStringList lines;
    for (const auto& match : field.globalMatch(text))
        lines << match.captured(1) + ' ' + match.captured(2);
    return lines;
}

} // namespace

void readLscpu(const Output& output, NodeReport& host)
{
    constexpr auto anyCase = QRegularExpression::CaseInsensitiveOption | QRegularExpression::UseUnicodePropertiesOption;
    static const QRegularExpression socketWord(
        QStringLiteral("socket|sockel|soquete|zócalo|gniazd|сокет|ソケット|座|插槽|소켓|cluster\\(s\\)|per cluster"),
        anyCase);
    static const QRegularExpression coreWord(QStringLiteral("core|kern|cœur|coeur|núcleo|rdzen|ядер|コア|核|코어"),
                                             anyCase);
    const QStringList lines = output.mentions(u"\"lscpu\"") ? fieldsOfLscpuJson(output.text) : output.lines;
    std::optional<Count> cores;
    std::optional<Count> sockets;
    QSet<QString> packages;
    for (qsizetype at = 0; at < lines.size(); ++at) {
        const auto [key, value] = splitAtColon(lines[at]);
        if (value.startsWith(u"fpu ") || value.startsWith(u"fp asimd")) {
            if (const auto simd = simdInFlags(lines, at))
                host.hardware.cpuSimd = simd;
        } else if (key == "physical id") {
            packages << value;
        } else if (const auto count = key.size() <= 40 ? toolCount(value) : std::nullopt) {
            if (key == "cpu cores")
                cores = count;
            else if (socketWord.match(key).hasMatch())
                (coreWord.match(key).hasMatch() ? cores : sockets) = count;
        }
    }
    if (!packages.isEmpty())
        sockets = packages.size();
    if (cores && sockets)
        host.hardware.cpuCores = *cores * *sockets;
}

} // namespace headroom
