#include "core/inventory/nodereport.h"
#include <QMultiHash>

namespace headroom {
namespace {

// Nodes are grouped only if this key is equal. Their RAM may differ a little, and their free space by any amount.
QString likeness(const Machine& machine)
{
    const Hardware& h = machine.hardware;
    const double figures[] = {std::round(h.gpu.memory.value_or(Bytes{}) / GiB),
                              static_cast<double>(h.gpusPerNode.value_or(0)),
                              static_cast<double>(h.cpuCores.value_or(0)),
                              h.cpuSimd ? static_cast<int>(*h.cpuSimd) : -1.0,
                              h.gpuLink ? static_cast<int>(*h.gpuLink) : -1.0,
                              h.networkGbitS.value_or(0),
                              h.pricePerHour.value_or(-1),
                              h.pricePerGpuHour.value_or(-1)};
    QString key = h.gpu.name.value_or(machine.unmatchedGpu);
    for (const double figure : figures)
        key += ' ' + QString::number(figure);
    return key;
}

// "kite01" and "kite07" are "kite".
QString sharedName(const QString& first, const QString& other)
{
    QString name = first.left(std::ranges::mismatch(first, other).in1 - first.begin());
    while (first != other && !name.isEmpty() && !name.back().isLetter())
        name.chop(1);
    return name.size() < 2 ? first : name;
}

void joinNodes(Machine& group, const Machine& node)
{
    group.name = sharedName(group.name, node.name);
    Hardware& hardware = group.hardware;
    hardware.nodes = hardware.nodes.value_or(1) + node.hardware.nodes.value_or(1);
    hardware.gpuUsed = std::max(hardware.gpuUsed, node.hardware.gpuUsed);
    for (const auto size : {&Hardware::hostRam, &Hardware::shm, &Hardware::disk, &Hardware::nvme})
        hardware.*size = std::min(hardware.*size, node.hardware.*size);
}

} // namespace

Inventory groupLikeNodes(std::vector<NodeReport> reports)
{
    Inventory inventory;
    auto& machines = inventory.machines;
    QMultiHash<QString, std::size_t> groups;
    for (NodeReport& report : reports) {
        if (machines.size() > maxMachines)
            break;
        if (report.name.isEmpty())
            report.name = QStringLiteral("machine-%1").arg(machines.size() + 1);
        Findings findings;
        const Machine machine = resolveMachine(report, findings);
        // A node whose GPUs are time-sliced is not like one that gives them whole.
        const Count shares = report.gpus.empty() ? 1 : report.gpus.begin()->second.timeShares;
        const QString key = likeness(machine) + ' ' + QString::number(shares);
        const auto [first, last] = std::as_const(groups).equal_range(key);
        const auto group = std::find_if(first, last, [&](std::size_t at) {
            const Bytes ram = machines[at].hardware.hostRam.value_or(KiB);
            return !report.standsAlone && std::abs(machine.hardware.hostRam.value_or(KiB) / ram - 1) < 0.005;
        });
        if (group != last) {
            joinNodes(machines[*group], machine);
            continue;
        }
        groups.insert(key, machines.size());
        machines.push_back(machine);
        inventory.findings.append(findings.constData(), findings.size());
    }
    return inventory;
}

} // namespace headroom
