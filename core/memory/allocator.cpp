#include "core/memory/allocator.h"

namespace headroom {

DeviceUsage deviceUsage(const Replay& replay, const Memory& memory)
{
    const Usage& usage = memory.pools[Pool::Gpu];
    const Bytes allocated = usage.peak().total;
    DeviceUsage device;
    device.outside = GiB * (replay.run.gpus() > 1 ? 1.2 : 0.5);
    device.reserved = allocated * 1.08;
    device.device = device.reserved + device.outside;
    device.least = allocated + device.outside;
    device.leastHigh = allocated * 1.05 + device.outside;
    device.low = device.least;
    device.high = device.device * 1.1;
    for (const Phase phase : allPhases)
        device.phases[phase] = usage.phases[phase].total * 1.08 + device.outside;
    return device;
}

} // namespace headroom
