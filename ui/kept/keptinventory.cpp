#include "ui/kept/keptinventory.h"

#include "core/base/json.h"
#include "core/base/tr.h"
#include "ui/kept/keptsettings.h"

#include <QSettings>

namespace headroom {

KeptInventory keptInventory()
{
    const QString text = keptSetting("inventory").toStringList().join(','); // without its quotes it reads as a list
    if (text.isEmpty())
        return {};
    const auto read = parseJson(text).and_then(inventoryFromJson);
    if (read)
        return {*read};
    const QString problem =
        Tr::tr("Your machines in %1 cannot be read: %2").arg(QSettings().fileName(), read.error().message);
    if (isOfAnotherFormat(read.error()))
        return {.problem = problem, .mayBeReplaced = false};
    const auto copy = keepDamagedCopy("inventory", text.toUtf8());
    return {.problem = problem + ' ' + (copy ? Tr::tr("A copy is in %1.").arg(*copy) : copy.error().message),
            .mayBeReplaced = copy.has_value()};
}

Result<void> keepInventory(const Inventory& inventory)
{
    if (const KeptInventory old = keptInventory(); !old.mayBeReplaced)
        return fail(old.problem);
    return keepSetting("inventory",
                       QString::fromUtf8(compactJson(toJson(Inventory{inventory.machines, inventory.prices}))));
}

} // namespace headroom
