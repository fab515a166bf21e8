#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/inventory/reading.h"
#include "core/plan/planjson.h"

namespace headroom {
namespace {

bool showsNothing(const Reading& reading)
{
    const Hardware& hardware = reading.hardware;
    return reading.gpus.empty() && !reading.guessedRam && !reading.ramLimit && !hardware.gpusPerNode
        && !hardware.hostRam && !hardware.shm && !hardware.disk && !hardware.cpuCores && !hardware.cpuSimd;
}

void readHostCommands(const Output& output, Reading& host)
{
    for (const auto read : {readSmiTable, readGpuList, readSmiCsv, readSmiReport, readSmiXml, readSmiTopology,
                            readRocmSmi, readFree, readLscpu, readDf})
        read(output, host);
}

// Terminal sessions, which may run on from one source to the next.
class Terminals {
public:
    void read(const QString& text)
    {
        for (const Output& output : splitAtPrompts(text)) {
            // What comes before the first prompt is of that prompt's host.
            if (!output.host.isEmpty() && m_firstName.isEmpty())
                m_firstName = output.host;
            if (!output.host.isEmpty())
                m_host = output.host;
            Reading* host = m_hosts.node(m_host == m_firstName ? QStringLiteral(" ") : m_host);
            if (overflowed())
                return;
            if (output.text.isEmpty())
                continue;
            readHostCommands(output, *host);
            for (const auto read : {readSlurmNodes, readSinfo, readKubernetes, readHostfile})
                read(output, m_cluster);
        }
    }

    bool overflowed() const { return m_hosts.overflowed || m_cluster.overflowed; }
    bool isUnused() const { return m_hosts.nodes.empty(); }
    bool sawNodes() const { return !m_cluster.nodes.empty(); }

    std::vector<Reading> hosts() const
    {
        auto readings = m_hosts.nodes;
        if (!readings.empty())
            readings.front().name = m_firstName;
        std::erase_if(readings, showsNothing);
        return readings;
    }

    std::vector<Reading> nodes() const
    {
        auto readings = m_cluster.nodes;
        std::erase_if(readings, [](const Reading& node) {
            return node.needsGpu && node.gpus.empty() && !node.hardware.gpusPerNode;
        });
        return readings;
    }

private:
    Cluster m_hosts;
    Cluster m_cluster;
    QString m_firstName;
    QString m_host;
};

void append(Inventory& inventory, const Inventory& more)
{
    inventory.machines.insert(inventory.machines.end(), more.machines.begin(), more.machines.end());
    inventory.findings.append(more.findings.constData(), more.findings.size());
    inventory.prices.insert(more.prices);
}

// A hostfile or a node list, with the commands of one of its nodes, is one machine.
bool completesCluster(const Machine& host, Machine& cluster)
{
    const auto& own = host.hardware;
    const auto& listed = cluster.hardware;
    const bool sameGpus = own.gpusPerNode ? own.gpusPerNode == listed.gpusPerNode : !listed.hostRam;
    if (!sameGpus || (own.gpu.name && listed.gpu.name && own.gpu.name != listed.gpu.name))
        return false;
    Json json = toJson(own);
    json.update(toJson(listed));
    Plan merged;
    if (!setValue(merged, "hardware", json))
        return false;
    cluster.hardware = merged.hardware;
    if (cluster.hardware.gpu.name)
        cluster.unsettledGpu.clear();
    return true;
}

Inventory machinesIn(const Terminals& terminals)
{
    Inventory inventory = groupLikeNodes(terminals.hosts());
    Inventory clusters = groupLikeNodes(terminals.nodes());
    if (inventory.machines.size() == 1 && clusters.machines.size() == 1
        && completesCluster(inventory.machines.front(), clusters.machines.front())) {
        if (inventory.machines.front().hardware.gpu.name)
            clusters.findings.clear();
        inventory.machines.clear();
    }
    append(inventory, clusters);
    return inventory;
}

Result<void> checkRanges(const Machine& machine)
{
    Plan plan;
    if (const auto set = setValue(plan, "hardware", toJson(machine.hardware)); !set)
        return failIn(machine.name, set.error());
    return {};
}

Result<void> readSource(const QString& text, Terminals& terminals, Inventory& listed)
{
    if (QStringView(text).trimmed().startsWith('{')
        && (text.contains(u"\"machines\"") || text.contains(u"\"headroom\":")))
        return parseJson(text).and_then(inventoryFromJson).map([&](const Inventory& file) { append(listed, file); });
    if (text.count('\n') > mostSourceLines)
        return fail(Tr::tr("it has more than %1 lines.").arg(formatCount(mostSourceLines)));
    // Several readers look at every cell, so the cells are counted before any does.
    if (text.count(',') + text.count(';') + text.count('\t') > mostSourceCells)
        return fail(Tr::tr("it has more than %1 values.").arg(formatCount(mostSourceCells)));
    Terminals alone;
    alone.read(text);
    const auto sheet = alone.sawNodes() ? std::vector<Reading>() : readSheet(text, listed.findings);
    if (!sheet)
        return fail(sheet.error());
    if (!sheet->empty()) {
        append(listed, groupLikeNodes(*sheet));
        return {};
    }
    if (alone.overflowed())
        return fail(Tr::tr("it names more than %1 nodes.").arg(formatCount(mostNodes)));
    if (!alone.sawNodes() && alone.hosts().empty())
        return fail(Tr::tr("no machine is described here. Headroom reads nvidia-smi, rocm-smi, free, lscpu, df, "
                           "scontrol, sinfo with its GRES column, slurm.conf, kubectl, hostfiles, collect_env, and "
                           "sheets whose header names a GPU column."));
    if (terminals.isUnused())
        terminals = std::move(alone);
    else
        terminals.read(text);
    return {};
}

} // namespace

Result<Inventory> readInventory(const std::vector<InventorySource>& sources)
{
    Terminals terminals;
    Inventory inventory;
    QStringList names;
    for (const InventorySource& source : sources) {
        if (const auto read = readSource(source.text, terminals, inventory); !read)
            return failIn(source.name, read.error());
        names << source.name;
    }
    append(inventory, machinesIn(terminals));
    const QString place = names.join(", ");
    if (inventory.machines.size() > mostMachines || terminals.overflowed())
        return failIn(place, {Tr::tr("there are more than %1 kinds of machine.").arg(formatCount(mostMachines))});
    if (inventory.machines.empty() && terminals.sawNodes())
        return failIn(place, {Tr::tr("none of these nodes has a GPU.")});
    for (const Machine& machine : inventory.machines) {
        if (const auto checked = checkRanges(machine); !checked)
            return failIn(place, checked.error());
    }
    return inventory;
}

Result<Inventory> loadInventory(const QStringList& paths)
{
    std::vector<InventorySource> sources;
    for (const QString& path : paths) {
        auto text = readText(path);
        if (!text)
            return fail(text.error());
        sources.push_back({displayName(path), std::move(*text)});
    }
    return readInventory(sources);
}

Inventory scanForMachines(const QString& text)
{
    Terminals terminals;
    terminals.read(text);
    Inventory inventory = machinesIn(terminals);
    std::erase_if(inventory.machines, [](const Machine& machine) { return !checkRanges(machine); });
    return inventory;
}

} // namespace headroom
