#pragma once

#include "core/base/files.h"
#include "core/hardware/offer.h"
#include "core/plan/finding.h"
#include "core/plan/plan.h"

#include <QMap>

namespace headroom {

inline constexpr int inventoryFormat = 1;
inline constexpr std::size_t maxMachines = 2000;

// One kind of node; hardware.nodes says how many there are. It holds only what its source makes certain.
struct Machine {
    QString name;
    Hardware hardware;
    // The source's name for the GPU, if that name is ambiguous. hardware.gpu then has no name.
    QString unmatchedGpu;
};

struct Inventory {
    std::vector<Machine> machines;
    QMap<QString, double> prices; // dollars that replace Headroom's: see setPrice()
    Findings findings;
};

struct InventorySource {
    QString name; // for errors
    QString text;
    bool isValidUtf8 = false; // if so, a U+FFFD in an inventory file is a real character, not a decoding error
};

// Reads the output of nvidia-smi, rocm-smi, free, lscpu, df, Slurm and Kubernetes, hostfiles, spreadsheets and
// inventory files. Commands that come together describe one machine, until a prompt names another host
// or they show other cards. A source that says nothing about any machine is an error.
Result<Inventory> readInventory(const std::vector<InventorySource>& sources);
Result<Inventory> loadInventory(const QStringList& paths);

// The output of the same commands inside any other text, such as a log. It may find no machine, and never fails.
Inventory scanForMachines(const QString& text);

// This machine, from its own files and tools, with a container's limits. `root` is where /proc and /sys are.
Result<Inventory> detectMachine(const QString& root = {});

inline constexpr QLatin1String ramPriceKey("ram"); // per GiB
inline constexpr QLatin1String diskPriceKey("disk"); // per TiB
inline constexpr QLatin1String electricityPriceKey("electricity"); // per kWh

// Replaces the price of one of the above, of a GPU, or of a machine in the catalog: an hour's rent, or its purchase.
Result<void> setPrice(Inventory& inventory, const QString& item, double dollars);

// The inventory file. The findings are for whoever reads it: they are not read back.
Json toJson(const Inventory& inventory);
Result<Inventory> inventoryFromJson(const Json& json);
Result<void> saveInventory(const Inventory& inventory, const QString& path, Overwrite overwrite);

// One node of a machine in the catalog, with its rent.
Hardware hardwareOf(const Offer& offer);

// As in a plan.
Json toJson(const Hardware& hardware);

// "2 nodes of 4 × A100-SXM4-80GB, 512 GiB of RAM, 64 cores"
QString describeMachine(const Machine& machine);

} // namespace headroom
