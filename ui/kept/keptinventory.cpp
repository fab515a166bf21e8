#include "ui/kept/keptinventory.h"

#include "core/base/json.h"

#include <QSettings>

namespace headroom {

Inventory keptInventory()
{
    return parseJson(QSettings().value("inventory").toString()).and_then(inventoryFromJson).value_or(Inventory());
}

void keepInventory(const Inventory& inventory)
{
    QSettings().setValue("inventory",
                         QString::fromUtf8(compactJson(toJson(Inventory{inventory.machines, inventory.prices}))));
}

} // namespace headroom
