#pragma once

#include "core/inventory/nodereport.h"

namespace headroom {

// What Slurm says of some nodes, by slurm.conf's keys in lower case.
using SlurmRecord = QHash<QString, QString>;

void addSlurmRecord(const SlurmRecord& record, Cluster& cluster);

} // namespace headroom
