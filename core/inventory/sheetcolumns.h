#pragma once

#include "core/base/result.h"
#include "core/base/units.h"

#include <optional>

// The headers and the numbers of a spreadsheet, as people write them.
namespace headroom {

enum class SheetField {
    None,
    Name,
    Nodes,
    Gpu,
    Gpus,
    AllGpus, // of all the row's nodes
    Quantity, // of GPUs or of nodes, until resolveColumns()
    GpuMemory,
    AllGpuMemory,
    Memory, // the GPU's or the node's, until resolveColumns()
    Ram,
    Cores,
    Simd,
    Shm,
    Disk,
    Nvme,
    Network,
    Link,
    Price,
    GpuPrice,
    Currency
};

inline bool isPriceField(SheetField field)
{
    return field == SheetField::Price || field == SheetField::GpuPrice;
}

struct SheetColumn {
    QString title;
    SheetField field = SheetField::None;
    QString unit; // in lower case, where the title has one
    bool isPerNode = false; // the title says so
    bool isEnglish = true; // reliable only for price columns
};

SheetColumn sheetColumn(const QString& title);

// The decimal mark that a cell proves, as "7,40" does and "1,024" does not.
std::optional<QChar> provenDecimalMark(const QString& cell);

// In the plan's unit for the column: GiB, Gbit/s, dollars or a count.
Result<double> sheetNumber(const QString& written, const SheetColumn& column, std::optional<QChar> decimalMark);

} // namespace headroom
