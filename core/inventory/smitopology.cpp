#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>

// The matrices of nvidia-smi topo -m and topo -p2p.
namespace headroom {
namespace {

struct LinkTally {
    int nvlink = 0;
    int pcie = 0;
    int peer = 0;
    int noPeer = 0;

    void add(const QString& link)
    {
        static const QStringList paths{"SYS", "SOC", "NODE", "PHB", "PXB", "PIX"};
        static const QStringList refusals{"CNS", "GNS", "TNS", "NS", "DR"};
        nvlink += link.startsWith(u"NV") ? 1 : 0;
        pcie += paths.contains(link) ? 1 : 0;
        peer += link == "OK" ? 1 : 0;
        noPeer += refusals.contains(link) ? 1 : 0;
    }
};

} // namespace

void readSmiTopology(const Output& output, NodeReport& host)
{
    static const QRegularExpression label(QStringLiteral(R"(^(?:\[4m)?GPU\d{1,3}$)"));
    const auto isLabel = [](const QString& word) { return label.match(word).hasMatch(); };
    LinkTally tally;
    Count gpus = 0;
    Count columns = 0;
    for (const QString& line : output.lines) {
        if (!line.contains(u"GPU"))
            continue;
        const QStringList words = wordsOf(line);
        if (!isLabel(words.front()))
            continue;
        if (!words.contains("X")) {
            columns = std::ranges::count_if(words, isLabel);
            continue;
        }
        // Without the header, the columns past the last row seen may be network cards.
        const Count diagonal = words.indexOf("X");
        gpus = std::max({gpus, columns, diagonal});
        for (const QString& link : words.mid(1, std::max(columns, diagonal)))
            tally.add(link);
    }
    if (gpus == 0)
        return;
    auto& hardware = host.hardware;
    hardware.gpusPerNode = gpus;
    // -p2p n and -p2p a ask about NVLink and atomics, which peer copies do not need.
    const bool asksOfCopies = !output.command.contains(u"-p2p n") && !output.command.contains(u"-p2p a");
    if (tally.nvlink > 0 && tally.pcie == 0)
        hardware.gpuLink = GpuLink::NvLink;
    else if (asksOfCopies && tally.noPeer > 0 && tally.peer == 0 && hardware.gpuLink != GpuLink::NvLink)
        hardware.gpuLink = GpuLink::PcieNoP2p;
    else if (tally.pcie > 0 && !hardware.gpuLink)
        hardware.gpuLink = GpuLink::Pcie;
    host.peersCopy = host.peersCopy || tally.peer > 0 || tally.nvlink > 0;
}

} // namespace headroom
