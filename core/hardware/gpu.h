#pragma once

#include "core/base/result.h"
#include "core/base/units.h"

#include <QStringList>

#include <optional>
#include <vector>

namespace headroom {

enum class GpuLink { NvLink, Pcie, PcieNoP2p };
enum class CpuSimd { Avx512, Avx2, None };

struct Gpu {
    QString name;
    Bytes memory; // what CUDA reports as the total
    double halfTflops = 0; // dense peaks
    double tf32Tflops = 0; // 0: none
    double fp32Tflops = 0;
    double bandwidthGbS = 0;
    double computeCapability = 0; // AMD parts have that of the NVIDIA generation with the same kernels
    bool amd = false;
    bool bf16 = false;
    int pcieGeneration = 4;
    double nvlinkGbS = 0; // one direction; 0: none
    GpuLink link = GpuLink::Pcie;
    double watts = 0;
};

struct GpuEntry {
    Gpu gpu;
    QStringList aliases; // spellings of this GPU alone
    QStringList sharedAliases; // spellings that fit several
    std::vector<Bytes> totals; // what nvidia-smi and CUDA have been seen to report, nvidia-smi's usual figure first
    std::optional<double> launchPrice;
    QString launchYear;
    QString note;
    bool indicative = false; // its memory or speed has no source that can be cited
};

const std::vector<GpuEntry>& gpuCatalog();

// Every entry that a spelling can mean. Letter case, punctuation and words such as "NVIDIA" do not matter.
std::vector<const GpuEntry*> gpusNamed(const QString& name);

// The one entry that a spelling means. A memory total settles a name with several meanings, where it can.
Result<const GpuEntry*> findGpu(const QString& name, std::optional<Bytes> total = std::nullopt);

} // namespace headroom
