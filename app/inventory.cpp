#include "core/inventory/inventory.h"
#include "app/command.h"
#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/plan/planjson.h"

namespace headroom {
namespace {

Result<Inventory> inventoryFromArguments(const Arguments& arguments)
{
    if (arguments.has("--detect") == !arguments.operands.isEmpty())
        return fail(Tr::tr("give either files or --detect."));
    auto inventory = arguments.has("--detect") ? detectMachine() : loadInventory(arguments.operands);
    if (!inventory)
        return inventory;
    for (Machine& machine : inventory->machines) {
        Plan plan{.hardware = machine.hardware};
        if (const auto set = applySets(plan, arguments); !set)
            return fail(set.error());
        machine.hardware = plan.hardware;
        if (machine.hardware.gpu.name)
            machine.unmatchedGpu.clear();
    }
    return inventory;
}

void printMachines(const Inventory& inventory)
{
    for (const Machine& machine : inventory.machines) {
        printLine(machine.name + ": " + describeMachine(machine));
        const Json hardware = toJson(machine.hardware);
        for (const auto& [key, value] : hardware.items())
            printLine("  " + QString::fromStdString(key).leftJustified(20) + unquoted(value));
    }
    for (const Finding& finding : inventory.findings)
        printLine(message(finding));
}

Result<int> runInventory(const Arguments& arguments)
{
    const auto inventory = inventoryFromArguments(arguments);
    if (!inventory)
        return fail(inventory.error());
    if (arguments.has("--output")) {
        if (const auto saved = saveInventory(*inventory, arguments.value("--output"), arguments.overwrite()); !saved)
            return fail(saved.error());
    }
    if (arguments.json())
        print(prettyJson(toJson(*inventory)));
    else
        printMachines(*inventory);
    return 0;
}

} // namespace

Command inventoryCommand()
{
    return {
        "inventory",
        "[FILE...]",
        QT_TRANSLATE_NOOP("headroom::Tr", "Read machines from nvidia-smi, Slurm, Kubernetes, a sheet and more."),
        {
            {"--detect", Option::Kind::Flag, nullptr,
             QT_TRANSLATE_NOOP("headroom::Tr", "Read this machine, with a container's limits.")},
            {"-o,--output", Option::Kind::Value, "FILE",
             QT_TRANSLATE_NOOP("headroom::Tr", "Also save the machines as an inventory file.")},
            {"--force", Option::Kind::Flag, nullptr, QT_TRANSLATE_NOOP("headroom::Tr", "Replace a file that exists.")},
        },
        runInventory};
}

} // namespace headroom
