#pragma once

#include "core/inventory/inventory.h"

class QTreeWidget;
class QTreeWidgetItem;

// A list of machines, each with the plan's verdict on it.
namespace headroom {

enum MachineColumn { NameColumn, HardwareColumn, VerdictColumn, PriceColumn, PriceSourceColumn };

QTreeWidget* machineList(const char* name, const QStringList& titles);
void showMachineRow(QTreeWidgetItem& row, const Machine& machine, Plan plan);

} // namespace headroom
