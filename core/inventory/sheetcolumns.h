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
    GpuMemory,
    Ram,
    Cores,
    Simd,
    Shm,
    Disk,
    Nvme,
    Network,
    Link,
    Price,
    GpuPrice
};

struct SheetColumn {
    QString title;
    SheetField field = SheetField::None;
    QString unit; // in lower case, where the title has one
};

SheetColumn sheetColumn(const QString& title);

// A currency other than the US dollar, where the text names one.
bool namesOtherCurrency(const QString& text);

// The decimal mark that a cell proves, as "7,40" does and "1,024" does not.
std::optional<QChar> provenDecimalMark(const QString& cell);

// In the plan's unit for the column: GiB, Gbit/s, dollars or a count.
Result<double> sheetNumber(const QString& cell, const SheetColumn& column, std::optional<QChar> decimalMark);

} // namespace headroom
