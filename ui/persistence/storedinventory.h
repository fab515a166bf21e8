#pragma once

#include "core/inventory/inventory.h"

// The user's machines and prices, stored in the settings between starts.
namespace headroom {

struct StoredInventory {
    Inventory inventory; // empty where there is a problem
    QString problem; // why it could not be read
    bool mayBeReplaced = true; // false if a newer Headroom wrote it, or it is damaged and has no backup
};

StoredInventory storedInventory();

// Applies `change` to the inventory as stored now, which another window may have changed, and stores the result.
Result<Inventory> changeStoredInventory(const std::function<void(Inventory&)>& change);

} // namespace headroom
