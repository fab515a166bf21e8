#pragma once

#include "core/inventory/inventory.h"

// The user's machines and prices, kept in the settings from one start to the next.
namespace headroom {

struct StoredInventory {
    Inventory inventory; // empty where there is a problem
    QString problem; // why it could not be read
    bool mayBeReplaced = true; // not that of a newer Headroom, nor a damaged one of which there is no copy
};

StoredInventory storedInventory();

// Applies `change` to what is kept at this moment, which another window may have changed, and keeps the result.
Result<Inventory> changeStoredInventory(const std::function<void(Inventory&)>& change);

} // namespace headroom
