#include "core/memory/allocator.h"

#include "core/frameworks/torch.h"

namespace headroom {
namespace {

// The share of fragmentation that remains with expandable segments. Fitted to the measured runs that use them.
constexpr double leftByExpandableSegments = 0.7;

// Slack is reserved memory that holds no tensor. This share of the temporaries' slack is in partly used segments, which
// cannot be released. It is set between the runs that barely ran out of memory and those that barely fitted.
constexpr double stranded = 0.3;
constexpr double strandedWithExpandableSegments = 0.05;

// The most slack that a run held when it ran out of memory, as a multiple of the estimated slack.
constexpr double fatal = 1.3;
constexpr double fatalWithExpandableSegments = 0.5;

// The 10th and 90th percentiles of measured slack over estimated slack.
constexpr double minSlack = 0.4;
constexpr double maxSlack = 1.75;

constexpr std::array trainingPhases{Phase::Forward, Phase::Backward, Phase::Step, Phase::Eval};

// The context grows with the number of multiprocessors, estimated here from memory: 141 MiB on a T4, 256 on an RTX
// 3090, 426 on an RTX 6000 Ada and about 600 on an A100. Loading every kernel adds 0.45 GiB.
Bytes cudaContext(const Run& run)
{
    return std::clamp(run.hardware.gpu.memory / 100, MiB * 141, MiB * 600)
        + (run.has(torch::lazyKernelLoading) ? Bytes{} : GiB * 0.45);
}

// NCCL's channels: a few over PCIe, dozens over NVSwitch, and more for the network.
Bytes ncclBuffers(const Run& run)
{
    const auto& hardware = run.hardware;
    if (run.gpus() == 1)
        return {};
    const Bytes inNode = hardware.gpuLink != GpuLink::NvLink ? GiB * 0.2
        : hardware.gpusPerNode > 2                           ? GiB * 1.2
                                                             : GiB * 0.55;
    return inNode + (hardware.nodes > 1 ? GiB * 0.5 : Bytes{});
}

} // namespace

Bytes deviceOverhead(const Run& run)
{
    return cudaContext(run) + ncclBuffers(run);
}

DeviceUsage deviceUsage(const Run& run, const Memory& memory, const SlackShares& shares)
{
    const Usage& usage = memory.pools[Pool::Gpu];
    const ReplayNotes& notes = memory.notes;
    const Bytes allocated = usage.peak().total;

    Bytes training;
    Peak everything; // each part at its own largest
    for (const Phase phase : trainingPhases) {
        training = std::max(training, usage.phases[phase].total);
        for (const Part part : allParts)
            everything.parts[part] = std::max(everything.parts[part], usage.phases[phase].parts[part]);
    }
    for (const Bytes part : everything.parts.values)
        everything.total += part;

    const bool expandable = run.software.expandableSegments && run.has(torch::expandableSegments);
    const auto slackWith = [&](Bytes heldOffPeak) {
        const Bytes fragments =
            (heldOffPeak + notes.secondTemporary) * shares.otherTimes + notes.largestTemporary * shares.largest;
        return fragments * (expandable ? leftByExpandableSegments : 1) + notes.otherStreams * shares.streams;
    };
    const Bytes slack = slackWith(everything.total - training);
    const Bytes split = slackWith({}); // what the temporaries alone cause

    // Loading, init and saving start with an empty cache, so they have no slack.
    const Bytes unavoidable =
        std::max({usage.phases[Phase::Load].total, usage.phases[Phase::Init].total - notes.optionalAtInit,
                  usage.phases[Phase::Save].total});
    const Bytes fixed = deviceOverhead(run);
    const double error = notes.relativeError;
    const auto reservedWith = [&](double scale, double slackShare) {
        return std::max(allocated * scale, training * scale + slack * slackShare);
    };

    DeviceUsage device;
    device.outside = fixed + notes.paged; // paged state moves to the host when the GPU is full
    device.reserved = reservedWith(1, 1);
    device.device = device.reserved + device.outside;
    device.low = std::max(allocated, reservedWith(1 - error, minSlack) + device.outside);
    device.high = reservedWith(1 + error, maxSlack) + device.outside + notes.unmodelledAllowance;
    device.least =
        std::max(unavoidable, training + split * (expandable ? strandedWithExpandableSegments : stranded)) + fixed;
    device.leastHigh = std::max(unavoidable * (1 + error),
                                training * (1 + error) + slack * (expandable ? fatalWithExpandableSegments : fatal))
        + fixed + notes.unmodelledAllowance;

    // When the GPU is full, the allocator releases its cache and tries again.
    const Bytes capacity = usage.capacity.value_or(Bytes{});
    if (device.least <= capacity) {
        for (Bytes* figure : {&device.device, &device.low, &device.high})
            *figure = std::min(*figure, capacity);
        device.reserved = std::min(device.reserved, capacity - fixed);
    }
    for (const Phase phase : allPhases) {
        const Bytes total = usage.phases[phase].total;
        const bool trains = std::ranges::find(trainingPhases, phase) != trainingPhases.end();
        device.phases[phase] =
            total.count == 0 ? Bytes{} : std::min(device.device, total + device.outside + (trains ? slack : Bytes{}));
    }
    return device;
}

} // namespace headroom
