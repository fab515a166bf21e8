#pragma once

#include "core/inventory/inventory.h"

// The user's machines and prices, kept in the settings from one start to the next.
namespace headroom {

Inventory keptInventory();
void keepInventory(const Inventory& inventory);

} // namespace headroom
