#include "core/base/tr.h"
#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QFile>
#include <QFileInfo>
#include <QProcess>
#include <QStandardPaths>
#include <QStorageInfo>
#include <QSysInfo>

namespace headroom {
namespace {

constexpr FindingType noGpuFound{"no_gpu", Severity::Warning, "hardware.gpu",
                                 QT_TRANSLATE_NOOP("headroom::Tr", "%1: neither nvidia-smi nor rocm-smi shows a GPU.")};
constexpr FindingType coreQuota{
    "container_limit", Severity::Note, "hardware.cpu_cores",
    QT_TRANSLATE_NOOP("headroom::Tr", "%1: the container is limited to the time of %2 cores.")};

Output ownFile(const QString& path)
{
    QFile file(path);
    const QByteArray bytes = file.open(QIODevice::ReadOnly) ? file.read(wholeBytes(documentLimit)) : QByteArray();
    return {.command = path, .text = bytes, .lines = QString(bytes).split('\n')};
}

Output ownTool(const QString& name, const QStringList& arguments)
{
    constexpr int patienceMs = 10'000; // a driver that is not loaded yet takes seconds
    const QString program = QStandardPaths::findExecutable(name);
    if (program.isEmpty())
        return {};
    QProcess process;
    process.start(program, arguments, QIODevice::ReadOnly);
    if (!process.waitForFinished(patienceMs)) {
        process.kill();
        process.waitForFinished();
        return {};
    }
    Output output = splitAtPrompts(QString::fromUtf8(process.readAllStandardOutput())).front();
    output.command = arguments.join(' ');
    return output;
}

// This process's control groups and those above them, of either version: each may set a limit.
QStringList controlGroups(const QString& root)
{
    QStringList folders;
    for (const QString& line : ownFile(root + "/proc/self/cgroup").lines) {
        const QString mount = root + "/sys/fs/cgroup/" + line.section(':', 1, 1);
        for (QString path = line.section(':', 2); !path.isEmpty(); path = path.section('/', 0, -2))
            folders << mount + path;
        folders << mount;
    }
    return folders;
}

std::optional<Count> coresAllowed(const QString& group)
{
    QStringList figures = wordsOf(ownFile(group + "/cpu.max").lines.front());
    if (figures.isEmpty())
        figures = {ownFile(group + "/cpu.cfs_quota_us").lines.front(),
                   ownFile(group + "/cpu.cfs_period_us").lines.front()};
    const auto quota = toolCount(figures.value(0));
    const auto period = toolCount(figures.value(1));
    return quota && period ? std::optional(std::max<Count>(1, *quota / *period)) : std::nullopt;
}

std::optional<Bytes> spaceOn(const QString& path, qint64 (QStorageInfo::*measure)() const)
{
    const QStorageInfo storage(path);
    if (!QFileInfo::exists(path) || !storage.isValid())
        return std::nullopt;
    return Bytes{static_cast<double>((storage.*measure)())};
}

} // namespace

Result<Inventory> detectMachine(const QString& root)
{
    NodeReport host{.name = QSysInfo::machineHostName()};
    readSmiXml(ownTool("nvidia-smi", {"-q", "-x"}), host);
    if (host.gpus.size() > 1) {
        readSmiTopology(ownTool("nvidia-smi", {"topo", "-m"}), host);
        readSmiTopology(ownTool("nvidia-smi", {"topo", "-p2p", "r"}), host);
    }
    if (host.gpus.empty())
        readRocmSmi(ownTool("rocm-smi", {"--showproductname", "--showmeminfo", "vram"}), host);
    if (host.gpus.empty())
        readAmdSmi(ownTool("amd-smi", {"static"}), host);
    readFree(ownFile(root + "/proc/meminfo"), host);
    readLscpu(ownFile(root + "/proc/cpuinfo"), host);
    if (!host.hardware.cpuCores)
        readLscpu(ownTool("lscpu", {}), host);
    host.hardware.shm = spaceOn(root + "/dev/shm", &QStorageInfo::bytesTotal);
    host.hardware.disk = spaceOn(root + '/', &QStorageInfo::bytesAvailable);
    if (host.gpus.empty() && !host.hardware.hostRam)
        return fail(Tr::tr("this machine shows neither a GPU nor its RAM. Describe it in an inventory file."));

    Inventory inventory;
    const auto installedCores = host.hardware.cpuCores;
    for (const QString& group : controlGroups(root)) {
        readFree(ownFile(group + "/memory.max"), host);
        readFree(ownFile(group + "/memory.limit_in_bytes"), host);
        if (const auto cores = coresAllowed(group))
            host.hardware.cpuCores = std::min(*cores, host.hardware.cpuCores.value_or(*cores));
    }
    if (host.hardware.cpuCores != installedCores)
        inventory.findings.append({&coreQuota, {host.name, host.hardware.cpuCores.value_or(1)}});
    if (host.gpus.empty())
        inventory.findings.append({&noGpuFound, {host.name}});
    inventory.machines.push_back(resolveMachine(host, inventory.findings));
    return inventory;
}

} // namespace headroom
