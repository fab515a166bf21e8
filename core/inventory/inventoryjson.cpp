#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/suggest.h"
#include "core/base/tr.h"
#include "core/estimate/estimatejson.h"
#include "core/inventory/inventory.h"
#include "core/plan/planjson.h"

namespace headroom {
namespace {

Result<void> checkInventoryKeys(const Json& object, const QStringList& known)
{
    if (!object.is_object())
        return fail(Tr::tr("%1 is not an object. Write it as {\"key\": value}.").arg(describe(object)));
    for (const auto& item : object.items()) {
        if (const auto key = QString::fromStdString(item.key()); !known.contains(key))
            return fail(notOneOf(key, known));
    }
    return {};
}

Result<Machine> machineFromJson(const Json& json)
{
    if (const auto keys = checkInventoryKeys(json, {"name", "hardware", "unsettled_gpu"}); !keys)
        return fail(keys.error());
    const Json& name = jsonAt(json, "name");
    const Json& unsettled = jsonAt(json, "unsettled_gpu");
    if (!name.is_string())
        return failAt("name", Tr::tr("a machine needs a name, in quotes."));
    Plan plan;
    return setValue(plan, "hardware", jsonAt(json, "hardware")).map([&] {
        return Machine{name.get<QString>(), plan.hardware,
                       unsettled.is_string() ? unsettled.get<QString>() : QString()};
    });
}

} // namespace

Json toJson(const Hardware& hardware)
{
    return toJson(Plan{.hardware = hardware}).value("hardware", Json::object());
}

Json toJson(const Inventory& inventory)
{
    Json json{{"headroom", inventoryFormat}, {"machines", Json::array()}};
    for (const Machine& machine : inventory.machines) {
        json["machines"].push_back({{"name", machine.name}, {"hardware", toJson(machine.hardware)}});
        if (!machine.unmatchedGpu.isEmpty())
            json["machines"].back()["unsettled_gpu"] = machine.unmatchedGpu;
    }
    for (const auto& [name, price] : inventory.prices.asKeyValueRange())
        json["prices"][name.toStdString()] = jsonNumber(price);
    for (const Finding& finding : inventory.findings)
        json["findings"].push_back(toJson(finding));
    return json;
}

Result<Inventory> inventoryFromJson(const Json& json)
{
    Plan version; // inventories and plans share one format version
    const auto checked = setValue(version, "headroom", jsonAt(json, "headroom")).and_then([&] {
        return checkInventoryKeys(json, {"headroom", "machines", "prices", "findings"});
    });
    if (!checked)
        return fail(checked.error());
    const Json& machines = jsonAt(json, "machines");
    if (!machines.is_array() || machines.size() > maxMachines)
        return failAt("machines", Tr::tr("give a list of at most %1 machines.").arg(formatCount(maxMachines)));
    Inventory inventory;
    for (const Json& entry : machines) {
        auto machine = machineFromJson(entry);
        if (!machine)
            return failIn(QStringLiteral("machines[%1]").arg(inventory.machines.size()), machine.error());
        inventory.machines.push_back(std::move(*machine));
    }
    for (const auto& [name, price] : jsonAt(json, "prices").items()) {
        const double dollars = price.is_number() ? price.get<double>() : 0;
        if (const auto set = setPrice(inventory, QString::fromStdString(name), dollars); !set)
            return failIn("prices", set.error());
    }
    return inventory;
}

Result<void> saveInventory(const Inventory& inventory, const QString& path, Overwrite overwrite)
{
    return writeFile(path, prettyJson(toJson(Inventory{inventory.machines, inventory.prices})), overwrite);
}

} // namespace headroom
