#include "core/inventory/changes.h"

#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/plan/settingvalue.h"

namespace headroom {
namespace {

// Counts how many of three parts the machines share: the name, the GPU, and the rest of the hardware.
int sharedParts(const Machine& a, const Machine& b)
{
    const auto rest = [](Hardware hardware) {
        hardware.gpu = {};
        return toJson(hardware);
    };
    const bool sameGpu = a.hardware.gpu.name == b.hardware.gpu.name && a.unmatchedGpu == b.unmatchedGpu;
    return (a.name == b.name ? 1 : 0) + (sameGpu ? 1 : 0) + (rest(a.hardware) == rest(b.hardware) ? 1 : 0);
}

std::optional<std::size_t> placeOfMachine(std::span<const Machine> machines, const Machine& wanted)
{
    const auto found = std::ranges::find_if(machines, [&](const Machine& m) { return isSameMachine(m, wanted); });
    return found == machines.end() ? std::nullopt : std::optional<std::size_t>(found - machines.begin());
}

} // namespace

bool isSameMachine(const Machine& a, const Machine& b)
{
    return a.name == b.name && a.unmatchedGpu == b.unmatchedGpu && toJson(a.hardware) == toJson(b.hardware);
}

Result<std::size_t> addMachines(Inventory& inventory, const Inventory& more)
{
    auto machines = inventory.machines;
    std::optional<std::size_t> first;
    for (const Machine& machine : more.machines) {
        const auto known = placeOfMachine(inventory.machines, machine);
        first = first.value_or(known.value_or(machines.size()));
        if (!known)
            machines.push_back(machine);
    }
    if (machines.size() > maxMachines)
        return fail(Tr::tr("there are more than %1 kinds of machine.").arg(formatCount(maxMachines)));
    inventory.machines = std::move(machines);
    inventory.prices.insert(more.prices);
    return first.value_or(0);
}

std::optional<std::size_t> findAgain(const std::vector<Machine>& now, const std::vector<Machine>& shown, std::size_t at)
{
    const Machine& wanted = shown.at(at);
    if (at < now.size() && isSameMachine(now[at], wanted))
        return at;
    if (const auto moved = placeOfMachine(now, wanted))
        return moved;
    // Machines have no id, so take the most similar one that is not in `shown`. The same name breaks a tie.
    std::optional<std::size_t> best;
    std::pair<int, bool> bestLikeness{1, true};
    for (std::size_t place = 0; place < now.size(); ++place) {
        const std::pair alike{sharedParts(now[place], wanted), now[place].name == wanted.name};
        if (alike > bestLikeness && !placeOfMachine(shown, now[place])) {
            best = place;
            bestLikeness = alike;
        }
    }
    return best;
}

void applyEdit(Machine& machine, const Machine& before, const Machine& after)
{
    for (const auto text : {&Machine::name, &Machine::unmatchedGpu}) {
        if (before.*text != after.*text)
            machine.*text = after.*text;
    }
    const Plan old{.hardware = before.hardware};
    const Plan edited{.hardware = after.hardware};
    Plan plan{.hardware = machine.hardware};
    for (const Setting& setting : settings()) {
        if (toJson(setting, setting.stated(old)) != toJson(setting, setting.stated(edited)))
            setting.assign(plan, setting.stated(edited));
    }
    machine.hardware = plan.hardware;
}

} // namespace headroom
