#include "core/inventory/nodereport.h"
#include "core/base/jsonreader.h"
#include "core/base/text.h"

#include <QRegularExpression>

namespace headroom {
namespace {

QString withoutDecoration(QStringView raw)
{
    while (raw.startsWith(u"> ") || raw.startsWith(QChar::ByteOrderMark))
        raw = raw.mid(raw.front() == '>' ? 2 : 1);
    QString line = raw.toString();
    if (line.contains(QChar(0x1b)))
        line = withoutColourCodes(line);
    return line.replace(QChar::Nbsp, ' ');
}

struct Prompt {
    QString host;
    QString command;
};

std::optional<Prompt> promptIn(const QString& line)
{
    static const QRegularExpression withHost(
        QStringLiteral(R"(^\s{0,8}(?:\([^()]{1,60}\) ?){0,2}\[?[\w.!\\-]{1,60}@([\w.-]{1,100}+))"
                       R"((?:[: ][^$#%>]{0,200})?\]?[$#%>](?: (.*))?$)"));
    static const QRegularExpression bare(QStringLiteral(
        R"(^\s{0,8}(?:\([^()]{1,60}\) ?){0,2}(?:(?:[\w~/.:-]{0,100} ?[$%❯] |!|(?:PS )?[A-Z]:\\[^>]{0,200}> ?)(?=[a-z/.]))"
        R"(|[\w~/.:-]{0,100} ?# (?=(?:nvidia-smi|rocm-smi|free -|df -|lscpu|sinfo|scontrol|kubectl)))(.*)$)"));
    static const QRegularExpression remote(QStringLiteral(R"(^ssh (?:[\w.-]++@)?(\w[\w.-]*+) +['"]?(.+)$)"));
    constexpr qsizetype longestPrompt = 2000;
    if (line.size() > longestPrompt)
        return std::nullopt;
    Prompt prompt;
    if (const auto named = line.contains('@') ? withHost.match(line) : QRegularExpressionMatch(); named.hasMatch())
        prompt = {named.captured(1), named.captured(2).trimmed()};
    else if (const auto plain = bare.match(line); plain.hasMatch())
        prompt.command = plain.captured(1).trimmed();
    else
        return std::nullopt;
    if (const auto ssh = remote.match(prompt.command); ssh.hasMatch())
        prompt = {ssh.captured(1), ssh.captured(2)};
    return prompt;
}

bool differBy(Bytes a, Bytes b, double share)
{
    return std::abs(a / b - 1) > share;
}

bool areDifferentCards(const SeenGpu& a, const SeenGpu& b)
{
    if (a.total && b.total && differBy(*a.total, *b.total, 0.1))
        return true;
    if (a.name == b.name)
        return false;
    const GpuEntries first = gpusNamed(a.name);
    const GpuEntries second = gpusNamed(b.name);
    return !first.empty() && !second.empty() && std::ranges::find_first_of(first, second) == first.end();
}

} // namespace

bool Output::hasFlag(QChar letter, QStringView longName) const
{
    const QStringList words = command.section('|', 0, 0).split(' ', Qt::SkipEmptyParts);
    return std::ranges::any_of(words, [&](const QString& word) {
        return word.startsWith(u"--") ? word.startsWith(longName) : word.startsWith('-') && word.contains(letter);
    });
}

Json Output::jsonObject() const
{
    const qsizetype start = text.indexOf('{');
    auto json = start < 0 ? Json() : parseJsonAsIs(text.mid(start, text.lastIndexOf('}') - start + 1)).value_or(Json());
    return json.is_object() ? std::move(json) : Json::object();
}

std::vector<Output> splitAtPrompts(const QString& text)
{
    std::vector<Output> outputs(1);
    bool hasTable = false;
    for (const QStringView raw : QStringView(text).tokenize(u'\n')) {
        QString line = withoutDecoration(raw.endsWith('\r') ? raw.chopped(1) : raw);
        if (const auto prompt = promptIn(line)) {
            outputs.push_back({prompt->host, prompt->command});
            hasTable = false;
            continue;
        }
        // A second table is a second command, though its prompt was not pasted.
        if (line.contains(u"| NVIDIA-SMI ") && std::exchange(hasTable, true))
            outputs.emplace_back();
        outputs.back().text += line + '\n';
        if (line.size() <= longestSourceLine)
            outputs.back().lines << std::move(line);
    }
    return outputs;
}

void NodeReport::see(int index, const SeenGpu& gpu)
{
    if (index < 0 || index >= maxGpusInNode)
        return;
    const auto [place, isNew] = gpus.try_emplace(index, gpu);
    if (isNew)
        return;
    SeenGpu& known = place->second;
    if (areDifferentCards(known, gpu))
        conflicts = true;
    if (!gpu.name.isEmpty() && (known.name.isEmpty() || known.name.endsWith(u"...")))
        known.name = gpu.name;
    if (gpu.total)
        known.total = std::min(*gpu.total, known.total.value_or(*gpu.total));
    known.used = known.used ? known.used : gpu.used;
    known.slice = std::max(known.slice, gpu.slice);
    known.powerLimit = known.powerLimit ? known.powerLimit : gpu.powerLimit;
    known.drivesDesktop = known.drivesDesktop || gpu.drivesDesktop;
    known.count = std::max(known.count, gpu.count);
}

void NodeReport::seeRam(Bytes ram)
{
    if (hardware.hostRam && differBy(*hardware.hostRam, ram, 0.1))
        conflicts = true;
    hardware.hostRam = std::min(ram, hardware.hostRam.value_or(ram));
}

bool NodeReport::contradicts(const NodeReport& other) const
{
    return std::ranges::any_of(other.gpus, [&](const auto& seen) {
        const auto own = gpus.find(seen.first);
        return own != gpus.end() && areDifferentCards(own->second, seen.second);
    });
}

NodeReport* Cluster::node(const QString& name)
{
    if (const auto known = m_byName.constFind(name); known != m_byName.constEnd())
        return &nodes[*known];
    if (std::ssize(nodes) >= maxNodes) {
        overflowed = true;
        return nullptr;
    }
    if (!name.isEmpty())
        m_byName.insert(name, nodes.size());
    return &nodes.emplace_back(NodeReport{.name = name});
}

} // namespace headroom
