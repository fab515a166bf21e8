#pragma once

#include "core/plan/run.h"

// The rates that step time needs and a plan may leave out. A finding states each one that is assumed and matters.
namespace headroom {

// Physical cores per node: servers and rented machines have about eight for each GPU.
inline Count cpuCores(const Run& run)
{
    return run.hardware.cpuCores.value_or(8 * run.hardware.gpusInstalled);
}

// The cores that fall to each process, which is also the best OMP_NUM_THREADS.
inline Count coresPerProcess(const Run& run)
{
    return std::max<Count>(1, cpuCores(run) / run.hardware.gpusPerNode);
}

// Per node. NVLink servers come with a card for each GPU, as fast as its PCIe slot; other machines with one card.
inline double networkGbitS(const Run& run)
{
    const auto& hardware = run.hardware;
    const bool cardPerGpu = hardware.gpuLink == GpuLink::NvLink && hardware.networkKind == NetworkKind::Rdma
        && hardware.gpu.pcieGeneration >= 4;
    const double card = hardware.gpu.pcieGeneration >= 5 ? 400 : 200;
    return hardware.networkGbitS.value_or(cardPerGpu ? card * static_cast<double>(hardware.gpusPerNode) : 100);
}

// One PCIe 4 drive, as DeepNVMe measures it.
inline double nvmeGbS(const Run& run)
{
    return run.hardware.nvmeGbS.value_or(3.5);
}

} // namespace headroom
