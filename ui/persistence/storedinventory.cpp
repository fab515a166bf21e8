#include "ui/persistence/storedinventory.h"

#include "core/base/jsonreader.h"
#include "core/base/tr.h"
#include "ui/persistence/storedsettings.h"

#include <QSettings>

namespace headroom {

StoredInventory storedInventory()
{
    const QString text = storedSetting("inventory").toStringList().join(','); // unquoted, it is read as a list
    if (text.isEmpty())
        return {};
    const auto read = parseJsonAsIs(text).and_then(inventoryFromJson);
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

Result<Inventory> changeStoredInventory(const std::function<void(Inventory&)>& change)
{
    StoredInventory stored;
    const auto changed = [&]() -> Result<QVariant> {
        stored = storedInventory();
        if (!stored.mayBeReplaced)
            return fail(stored.problem);
        change(stored.inventory);
        return QString::fromUtf8(compactJson(toJson(stored.inventory)));
    };
    return changeSetting("inventory", changed).map([&] { return stored.inventory; });
}

} // namespace headroom
