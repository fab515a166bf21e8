#include "core/import/readers.h"
#include "core/inventory/inventory.h"
#include "core/plan/settingvalue.h"

namespace headroom {

void readHardwareTools(const QString& text, Facts& facts)
{
    const Inventory inventory = scanForMachines(text);
    if (inventory.machines.empty())
        return;
    const Machine& machine = inventory.machines.front();
    Plan found;
    found.hardware = machine.hardware;
    if (found.hardware.gpusPerNode)
        facts.installedGpus = found.hardware.gpusPerNode;
    if (!machine.unmatchedGpu.isEmpty())
        facts.gpus.insert(facts.gpus.begin(), {machine.unmatchedGpu});
    // The tools describe the machine, not the job, so the GPU count and the memory in use are dropped.
    found.hardware.gpusPerNode = found.hardware.gpusInstalled = std::nullopt;
    found.hardware.gpuUsed = found.hardware.hostUsed = std::nullopt;
    if (found.hardware.nodes == 1)
        found.hardware.nodes.reset();
    for (const Setting& setting : settings())
        facts.plan.put(setting.path, toJson(setting, setting.stated(found)), Precedence::Implied);
}

} // namespace headroom
