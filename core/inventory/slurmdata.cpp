#include "core/base/json.h"
#include "core/inventory/figures.h"
#include "core/inventory/slurm.h"

#include <QRegularExpression>

// scontrol show nodes with --json or --yaml, and sinfo --json.
namespace headroom {
namespace {

struct SlurmKey {
    const char* conf;
    const char* scontrol;
    const char* sinfo;
};

constexpr SlurmKey slurmKeys[] = {
    {"nodename", "name", "nodes.nodes"},
    {"gres", "gres", "gres.total"},
    {"realmemory", "real_memory", "memory.minimum"},
    {"sockets", "sockets", "sockets.minimum"},
    {"corespersocket", "cores", "cores.minimum"},
    {"threadspercore", "threads", "threads.minimum"},
    {"features", "features", "features.total"},
    {"memspeclimit", "specialized_memory", "specialized_memory"},
    {"corespeccount", "specialized_cores", "specialized_cores"},
    {"cpuspeclist", "specialized_cpus", "specialized_cpus"},
};

QString slurmText(const Json& value)
{
    if (!value.is_array())
        return value.is_null() ? QString() : unquoted(value);
    QStringList items;
    for (const Json& item : value)
        items << unquoted(item);
    return items.join(',');
}

void readSlurmJson(const Json& list, const char* SlurmKey::* path, Cluster& cluster)
{
    for (const Json& item : list) {
        SlurmRecord record;
        for (const SlurmKey& key : slurmKeys)
            record.insert(key.conf, slurmText(jsonAt(item, key.*path)));
        addSlurmRecord(record, cluster);
    }
}

// Line by line, since a cluster's YAML is far past the limit for YAML files.
void readSlurmYaml(const QStringList& lines, Cluster& cluster)
{
    static const QRegularExpression entry(
        QStringLiteral(R"re(^( *+)(- )?(?:(?:!!\w+ )?(\w++):)? ?(?:!!\w+ )?['"]?(.*?)['"]?$)re"));
    SlurmRecord record;
    QString open;
    qsizetype indent = -1; // of a node's own keys
    for (const QString& line : lines) {
        const auto match = entry.match(line);
        const QString key = match.captured(3);
        const qsizetype depth = match.capturedLength(1) + match.capturedLength(2);
        if (key == "architecture") {
            addSlurmRecord(std::exchange(record, {}), cluster);
            indent = depth;
        }
        if (!key.isEmpty()) {
            const auto* known = std::ranges::find_if(slurmKeys, [&](const SlurmKey& k) { return key == k.scontrol; });
            open = depth == indent && known != std::end(slurmKeys) ? known->conf : "";
        }
        if (!open.isEmpty())
            record[open] += key.isEmpty() ? ',' + match.captured(4) : match.captured(4);
    }
    addSlurmRecord(record, cluster);
}

} // namespace

void readSlurmData(const Output& output, Cluster& cluster)
{
    if (output.mentions(u"\"gres\"")) {
        const Json json = output.jsonObject();
        readSlurmJson(jsonAt(json, "nodes"), &SlurmKey::scontrol, cluster);
        readSlurmJson(jsonAt(json, "sinfo"), &SlurmKey::sinfo, cluster);
    } else if (output.mentions(u"real_memory: ")) {
        readSlurmYaml(output.lines, cluster);
    }
}

} // namespace headroom
