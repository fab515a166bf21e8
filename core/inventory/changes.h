#pragma once

#include "core/inventory/inventory.h"

#include <optional>

// A user's changes to a list of machines, made so that they also apply after another window has changed the list.
namespace headroom {

bool isSameMachine(const Machine& a, const Machine& b);

// Adds the prices, and the machines that are not there yet. Returns the index of the first of `more`'s machines.
Result<std::size_t> addMachines(Inventory& inventory, const Inventory& more);

// Finds the index of shown[at] in `now`, even if it has been edited or renamed. Empty if it is gone.
std::optional<std::size_t> findAgain(const std::vector<Machine>& now, const std::vector<Machine>& shown,
                                     std::size_t at);

// Changes only the fields in which `after` differs from `before`.
void applyEdit(Machine& machine, const Machine& before, const Machine& after);

} // namespace headroom
