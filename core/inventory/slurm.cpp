#include "core/inventory/slurm.h"

#include "core/inventory/figures.h"

#include <QRegularExpression>

// Slurm: the NodeName records of slurm.conf, gres.conf and scontrol, and the tables of sinfo.
namespace headroom {
namespace {

QStringList splitOutsideBrackets(const QString& text)
{
    QStringList items(1);
    int depth = 0;
    for (const QChar c : text) {
        depth += c == '[' || c == '(' ? 1 : c == ']' || c == ')' ? -1 : 0;
        if (c == ',' && depth == 0)
            items << QString();
        else
            items.back() += c;
    }
    items.removeAll(QString());
    return items;
}

// "kite[01-04,07]", "r[1-2]n[1-4]". It stops once `names` is past `most`.
void expandHosts(const QString& pattern, qsizetype most, QStringList& names)
{
    const qsizetype open = pattern.indexOf('[');
    const qsizetype close = pattern.indexOf(']', open);
    constexpr qsizetype maxRanges = 8;
    if (open < 0 || close < 0 || pattern.count('[') > maxRanges) {
        names << pattern.left(255);
        return;
    }
    for (const QString& range : pattern.mid(open + 1, close - open - 1).split(',')) {
        const QString first = range.section('-', 0, 0).left(9);
        const Count last = std::max(first.toLongLong(), range.section('-', -1).left(9).toLongLong());
        for (Count number = first.toLongLong(); number <= last && names.size() <= most; ++number)
            expandHosts(pattern.left(std::min<qsizetype>(open, 255))
                            + QString::number(number).rightJustified(first.size(), '0') + pattern.mid(close + 1, 255),
                        most, names);
    }
}

QStringList hostsIn(const QString& list, qsizetype most)
{
    QStringList names;
    for (const QString& pattern : splitOutsideBrackets(list))
        expandHosts(pattern, most, names);
    return names;
}

// "a100_3g.20gb", "v100-32", "nvidia_h100_80gb_hbm3"
SeenGpu gpuOfType(QString type, const QString& features, Count count)
{
    static const QRegularExpression profile(QStringLiteral(R"([_-]?(?:mig[_-]?)?\dg\.\d+gb.*)"));
    const auto slice = migProfileMemory(type);
    type.remove(profile);
    if (gpusNamed(type).empty() && gpusNamed(type + "GB").size() == 1)
        type += "GB";
    // Many sites name the model, or its memory, among the node's features.
    if (!type.isEmpty() && gpusNamed(type).size() <= 1)
        return {.name = type, .slice = slice, .count = count};
    constexpr qsizetype maxFeatures = 64;
    for (const QString& feature : features.left(1000).split(',').mid(0, maxFeatures)) {
        for (const QString& spelling : {feature, QString(type + ' ' + feature)}) {
            if (spelling.contains(type, Qt::CaseInsensitive) && gpusNamed(spelling).size() == 1)
                return {.name = spelling, .slice = slice, .count = count};
        }
    }
    return {.name = type, .slice = slice, .count = count};
}

// "gpu:4", "gpu:l40s:4(S:0-1),mps:400", "gres/gpu:a100=2"
std::map<int, SeenGpu> gpusInGres(const QString& gres, const QString& features)
{
    std::map<int, SeenGpu> gpus;
    for (QString item : splitOutsideBrackets(gres.left(1000))) {
        if (item.startsWith(u"gres"))
            item.remove(0, 5);
        QStringList parts = item.section('(', 0, 0).replace('=', ':').split(':');
        if (parts.takeFirst().toLower() != "gpu")
            continue;
        parts.removeAll("no_consume");
        bool counted = false;
        const Count count = parts.isEmpty() ? 0 : parts.back().toInt(&counted);
        if (counted)
            parts.pop_back();
        constexpr std::size_t maxTypes = 16; // MIG makes several
        if ((!counted || count > 0) && gpus.size() < maxTypes)
            gpus.emplace(static_cast<int>(gpus.size()), gpuOfType(parts.value(0), features, counted ? count : 1));
    }
    return gpus;
}

// A job asks for one type. Where a node offers whole GPUs beside MIG slices, that is the whole ones.
std::map<int, SeenGpu> gpusInRecord(const SlurmRecord& record)
{
    const QString features = record.value("availablefeatures", record.value("feature", record.value("features")));
    const auto isNamed = [](const auto& gpu) { return !gpu.second.name.isEmpty() || gpu.second.slice; };
    const auto isSlice = [](const auto& gpu) { return gpu.second.slice.has_value(); };
    auto gpus = gpusInGres(record.value("gres"), features);
    if (std::ranges::none_of(gpus, isNamed)) {
        // TRES counts all GPUs, and then those of each type again.
        static const QRegularExpression untyped(QStringLiteral(R"(gres/gpu=\d+)"));
        QString tres = record.value("cfgtres");
        const bool hasTypes = tres.contains(u"gres/gpu:");
        if (gpus.empty() || hasTypes)
            gpus = gpusInGres(hasTypes ? tres.remove(untyped) : tres, features);
    }
    if (!std::ranges::all_of(gpus, isSlice))
        std::erase_if(gpus, isSlice);
    return gpus;
}

// CoreSpecCount counts cores, and CpuSpecList names their threads.
Count reservedCoresIn(const SlurmRecord& record)
{
    if (const auto cores = toolCount(record.value("corespeccount")))
        return *cores;
    const QString list = record.value("cpuspeclist");
    const Count threads = toolCount(record.value("threadspercore")).value_or(1);
    return list.isEmpty() || !list.front().isDigit()
        ? 0
        : (hostsIn('[' + list + ']', maxNodes).size() + threads - 1) / threads;
}

NodeReport nodeInRecord(const SlurmRecord& record)
{
    // sinfo marks the least of several values with a plus.
    const auto figure = [&](const char* key) { return toolCount(record.value(key).remove('+')); };
    NodeReport node{.gpus = gpusInRecord(record),
                    .reservedRam = MiB * static_cast<double>(figure("memspeclimit").value_or(0)),
                    .reservedCores = reservedCoresIn(record)};
    if (record.value("name") == "gpu") { // gres.conf
        const Count count = figure("count").value_or(hostsIn(record.value("file"), maxGpusInNode).size());
        node.gpus = {{0, gpuOfType(record.value("type"), {}, count)}};
    }
    if (const auto mebibytes = figure("realmemory"); mebibytes > 1) // 1 is Slurm's default
        node.hardware.hostRam = MiB * static_cast<double>(*mebibytes);
    auto sockets = figure("sockets");
    if (const auto perBoard = figure("socketsperboard"))
        sockets = std::min(*perBoard * figure("boards").value_or(1), maxNodes);
    if (const auto cores = figure("corespersocket"); cores && sockets)
        node.hardware.cpuCores = *cores * *sockets;
    return node;
}

void addSlurmNodes(const QStringList& names, const NodeReport& shown, bool namesType, Cluster& cluster)
{
    for (const QString& name : names) {
        NodeReport* node = cluster.node(name);
        if (!node)
            return;
        // gres.conf may have a line for each device, and may come before or after slurm.conf.
        if (namesType && (node->gpus.empty() || node->gpus.begin()->second.name.isEmpty() || node->fromDevices)) {
            if (!std::exchange(node->fromDevices, true))
                node->gpus.clear();
            node->see(static_cast<int>(node->gpus.size()), shown.gpus.at(0));
        } else if (!namesType && !shown.gpus.empty()
                   && (node->gpus.empty() || !shown.gpus.begin()->second.name.isEmpty())) {
            node->gpus = shown.gpus;
            node->fromDevices = false;
        }
        if (shown.hardware.hostRam)
            node->seeRam(*shown.hardware.hostRam);
        if (shown.hardware.cpuCores)
            node->hardware.cpuCores = shown.hardware.cpuCores;
        node->reservedRam = std::max(node->reservedRam, shown.reservedRam);
        node->reservedCores = std::max(node->reservedCores, shown.reservedCores);
        node->needsGpu = node->needsGpu || shown.needsGpu;
    }
}

// Counts the expanded names against the cluster's limit, so that a short text cannot cause endless work.
QStringList hostsWithin(const QString& list, Cluster& cluster)
{
    const QStringList names = hostsIn(list, maxNodes);
    cluster.mentions += names.size();
    cluster.overflowed = cluster.overflowed || cluster.mentions > 10 * maxNodes;
    return names;
}

// The NodeName record that starts at or after line `at`, which moves past it. Empty at the end.
SlurmRecord nextNodeRecord(const QStringList& lines, qsizetype& at)
{
    SlurmRecord record;
    for (bool continued = false; at < lines.size(); ++at) {
        const QString& raw = lines[at];
        // In slurm.conf "#" starts a comment. scontrol prints it in the kernel's version, and in what admins wrote.
        const bool isPrinted = raw.contains(u" CPUTot=") || raw.contains(u" OS=") || record.contains("cputot");
        const QString line = (isPrinted && !raw.trimmed().startsWith('#') ? raw : raw.section('#', 0, 0)).trimmed();
        const bool starts = line.startsWith(u"NodeName=", Qt::CaseInsensitive);
        if (record.isEmpty() && !starts)
            continue;
        // Chat windows drop scontrol's indents, or put empty lines between its lines.
        const bool isOfScontrol = record.contains("arch") || record.contains("cputot") || line.startsWith(u"CPUAlloc=");
        const bool goesOn = continued || raw.startsWith(' ') || raw.startsWith('\t') || line.isEmpty()
            || (isOfScontrol && line.contains('=') && !line.startsWith(u"PartitionName") && !line.startsWith(u"JobId"));
        if (!record.isEmpty() && (starts || !goesOn))
            break;
        continued = line.endsWith('\\');
        for (const QString& word : wordsOf(line)) {
            const QString key = word.section('=', 0, 0).toLower();
            // A reason or a comment comes last, and may quote a setting.
            if (word.contains('=') && !record.contains(key))
                record.insert(key, word.section('=', 1).remove('"').remove('\\'));
        }
    }
    return record;
}

QStringList sinfoCells(const QString& line, const QString& header)
{
    for (const QChar delimiter : {QChar('|'), QChar(';')}) {
        if (header.contains(delimiter))
            return splitCells(line, delimiter);
    }
    const QStringList titles = wordsOf(header);
    if (titles.size() == 1)
        return splitOutsideBrackets(line.trimmed());
    QStringList cells = wordsOf(line);
    if (cells.size() >= titles.size())
        return cells;
    // -O fills a column to its last character, and then leaves no gap.
    cells.clear();
    qsizetype start = 0;
    for (qsizetype at = 0; at < titles.size(); ++at) {
        const qsizetype end = at + 1 < titles.size()
            ? header.indexOf(titles[at + 1], header.indexOf(titles[at], start) + titles[at].size())
            : line.size();
        cells << line.mid(start, end - start).trimmed();
        start = end;
    }
    return cells;
}

SlurmRecord recordOfSinfoRow(const QStringList& titles, const QStringList& cells)
{
    static const QHash<QString, QString> keys{
        {"NODELIST", "nodename"}, {"HOSTNAMES", "nodename"},     {"NODE_ADDR", "nodename"},
        {"NODES", "nodes"},       {"NODES(A/I/O/T)", "nodes"},   {"MEMORY", "realmemory"},
        {"GRES", "gres"},         {"SOCKETS", "sockets"},        {"CORES", "corespersocket"},
        {"S:C:T", "layout"},      {"AVAIL_FEATURES", "features"}};
    SlurmRecord record;
    for (qsizetype at = 0; at < std::min(titles.size(), cells.size()); ++at)
        record.insert(keys.value(titles[at]), cells[at]);
    if (const QString layout = record.value("layout"); !layout.isEmpty()) {
        record.insert("sockets", layout.section(':', 0, 0));
        record.insert("corespersocket", layout.section(':', 1, 1));
    }
    return record;
}

} // namespace

void addSlurmRecord(const SlurmRecord& record, Cluster& cluster)
{
    if (cluster.overflowed)
        return;
    NodeReport shown = nodeInRecord(record);
    shown.needsGpu = true;
    addSlurmNodes(hostsWithin(record.value("nodename"), cluster), shown, record.value("name") == "gpu", cluster);
}

void readSlurmNodes(const Output& output, Cluster& cluster)
{
    if (!output.mentions(u"ame="))
        return;
    SlurmRecord defaults;
    for (qsizetype at = 0; !cluster.overflowed;) {
        SlurmRecord record = nextNodeRecord(output.lines, at);
        if (record.isEmpty())
            return;
        for (const char* key :
             {"gres", "realmemory", "sockets", "socketsperboard", "boards", "corespersocket", "threadspercore",
              "feature", "features", "memspeclimit", "corespeccount", "cpuspeclist"}) {
            if (!record.contains(key) && defaults.contains(key))
                record.insert(key, defaults.value(key));
        }
        if (record.value("nodename").compare(u"DEFAULT", Qt::CaseInsensitive) == 0) {
            defaults = record;
            continue;
        }
        addSlurmRecord(record, cluster);
    }
}

void readSinfo(const Output& output, Cluster& cluster)
{
    constexpr qsizetype widestHeader = 2000;
    QString header;
    QStringList titles;
    for (const QString& line : output.lines) {
        if (line.size() < widestHeader && (line.contains(u"GRES") || line.contains(u"MEMORY"))
            && (line.contains(u"NODE") || line.contains(u"HOSTNAMES") || line.contains(u"PARTITION"))
            && !line.contains(u"JOBID")) {
            header = line;
            titles = sinfoCells(line, line);
            continue;
        }
        if (titles.isEmpty() || cluster.overflowed)
            continue;
        const SlurmRecord record = recordOfSinfoRow(titles, sinfoCells(line, header));
        NodeReport shown = nodeInRecord(record);
        shown.needsGpu = titles.contains("GRES");
        if (shown.gpus.empty() && !shown.hardware.hostRam)
            continue;
        QStringList names = hostsWithin(record.value("nodename"), cluster);
        // A narrow column truncates the list of names, so trust the node count if the two disagree.
        const auto count = toolCount(record.value("nodes").section('/', -1));
        if (count ? *count != names.size() : names.isEmpty()) {
            shown.hardware.nodes = count;
            shown.name = names.value(0, sinfoCells(line, header).front()).section('[', 0, 0);
            if (NodeReport* group = cluster.node({}))
                *group = shown;
        } else {
            addSlurmNodes(names, shown, false, cluster);
        }
    }
}

} // namespace headroom
