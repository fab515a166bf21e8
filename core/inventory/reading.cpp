#include "core/inventory/reading.h"
#include "core/base/json.h"

#include <QRegularExpression>

namespace headroom {
namespace {

QString withoutDecoration(QStringView raw)
{
    static const QRegularExpression colour(QStringLiteral("\x1b\\[[0-9;?]{0,20}[A-Za-z]"));
    while (raw.startsWith(u"> ") || raw.startsWith(QChar::ByteOrderMark))
        raw = raw.mid(raw.front() == '>' ? 2 : 1);
    QString line = raw.toString();
    if (line.contains(QChar(0x1b)))
        line.remove(colour);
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
    auto json = start < 0 ? Json() : parseJson(text.mid(start, text.lastIndexOf('}') - start + 1)).value_or(Json());
    return json.is_object() ? std::move(json) : Json::object();
}

std::vector<Output> splitAtPrompts(const QString& text)
{
    std::vector<Output> outputs(1);

    for (const QStringView raw : QStringView(text).tokenize(u'\n')) {

        QString line = withoutDecoration(raw.endsWith('\r') ? raw.chopped(1) : raw);
        if (const auto prompt = promptIn(line)) {
            outputs.push_back({prompt->host, prompt->command});
            continue;
        }
        outputs.back().text += line + '\n';
        if (line.size() <= longestSourceLine)
            outputs.back().lines << std::move(line);
    }
    return outputs;
}

void Reading::see(int index, const SeenGpu& gpu)
{
    if (index < 0 || index >= mostGpusInNode)
        return;
    const auto [place, isNew] = gpus.try_emplace(index, gpu);
    if (isNew)
        return;
    SeenGpu& known = place->second;
    if (known.total && gpu.total && differBy(*known.total, *gpu.total, 0.1))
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

void Reading::seeRam(Bytes ram)
{
    if (hardware.hostRam && differBy(*hardware.hostRam, ram, 0.1))
        conflicts = true;
    hardware.hostRam = std::min(ram, hardware.hostRam.value_or(ram));
}

Reading* Cluster::node(const QString& name)
{
    if (const auto known = m_byName.constFind(name); known != m_byName.constEnd())
        return &nodes[*known];
    if (std::ssize(nodes) >= mostNodes) {
        overflowed = true;
        return nullptr;
    }
    if (!name.isEmpty())
        m_byName.insert(name, nodes.size());
    return &nodes.emplace_back(Reading{.name = name});
}

} // namespace headroom
