#include "core/memory/ledger.h"

namespace headroom {
namespace {

Recording* recordingFor(Pool pool, Recording* recording)
{
    return recording && recording->pool == pool ? recording : nullptr;
}

// To within the rounding of the largest sums so far.
bool partsAddUp(const Peak& peak, Bytes largest)
{
    Bytes sum;
    for (const Bytes part : peak.parts.values)
        sum += part;
    return std::abs((sum - peak.total).count) <= 1 + std::max(peak.total, largest).count * 1e-9;
}

} // namespace

void Account::close()
{
    for (const Phase phase : allPhases) {
        Peak& peak = m_usage.phases[phase];
        if (peak.total.count == 0)
            continue;
        HEADROOM_ASSERT(partsAddUp(peak, m_usage.peak().total));
        for (Bytes& part : peak.parts.values)
            part = part.count < 1 ? Bytes{} : part;
        if (peak.total > m_usage.peak().total + Bytes{1})
            m_usage.peakPhase = phase;
    }
}

Ledger::Ledger(Memory& memory, double processes, Recording* recording)
    : m_memory(memory)
    , gpu(memory.pools[Pool::Gpu], m_phase, 1, recordingFor(Pool::Gpu, recording))
    , host(memory.pools[Pool::Host], m_phase, processes, recordingFor(Pool::Host, recording))
    , shm(memory.pools[Pool::Shm], m_phase, processes, recordingFor(Pool::Shm, recording))
    , disk(memory.pools[Pool::Disk], m_phase, 1, recordingFor(Pool::Disk, recording))
    , nvme(memory.pools[Pool::Nvme], m_phase, processes, recordingFor(Pool::Nvme, recording))
{
    m_memory.happens[m_phase] = true;
}

void Ledger::enter(Phase phase)
{
    HEADROOM_ASSERT(phase >= m_phase);
    gpu.recordPeak();
    host.recordPeak();
    shm.recordPeak();
    disk.recordPeak();
    nvme.recordPeak();
    m_phase = phase;
    m_memory.happens[phase] = true;
}

void Ledger::close()
{
    enter(m_phase);
    for (Account* account : {&gpu, &host, &shm, &disk, &nvme})
        account->close();
}

} // namespace headroom
