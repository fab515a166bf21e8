#pragma once

#include "core/inventory/nodereport.h"
#include "core/inventory/sheetcolumns.h"

// The steps of readSheet(): find the table, decide what its columns mean, and read each row.
namespace headroom {

inline constexpr int maxGpusInUsualNode = 16;

struct SheetRow {
    Count line = 0;
    QStringList cells;
};

struct Sheet {
    std::vector<SheetColumn> columns; // none where the text has no header
    std::vector<SheetRow> rows;
    std::vector<SheetRow> remarks; // lines above the header, comments, and lines of only symbols; one cell each
    QChar delimiter;
    Count headerLine = 0;

    // The first column of that field, or -1.
    qsizetype columnOf(SheetField field) const;
};

Result<Sheet> findSheet(const QString& text, AlignedColumns aligned);

// Titles such as "Qty", "Memory" and "GPUs" mean different things in different sheets. This decides each from the other
// columns and its own cells, and adds a finding if it had to guess.
void resolveColumns(Sheet& sheet, Findings& findings);

bool isBlankCell(const QString& cell);

// "4x A100 80GB", "RTX 4090 × 2", "8卡 A800". The count is 0 where the cell has none.
SeenGpu gpuInCell(const QString& cell);

// Whether a size is that of this GPU, as sold or as reported.
bool isMemoryOf(const SeenGpu& gpu, Bytes size);

} // namespace headroom
