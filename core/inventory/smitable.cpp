#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>

// The table that nvidia-smi prints with no arguments.
namespace headroom {
namespace {

struct Fill {
    std::optional<Bytes> used;
    std::optional<Bytes> total;
};

Fill memoryInCell(const QString& cell)
{
    static const QRegularExpression form(QStringLiteral(R"((\d{1,7} ?Mi?B|N/A) */ *(\d{1,7} ?Mi?B))"));
    const auto match = form.match(cell);
    return {toolSize(match.capturedView(1)), toolSize(match.capturedView(2))};
}

// "|   0  NVIDIA A100-SXM...  On   | 00000000:07:00.0 Off |". Windows has TCC or WDDM for the first "On", drivers
// before 319 have nothing there, and a Jetson has no bus.
std::optional<int> readNameRow(const QStringList& cells, SeenGpu& gpu)
{
    static const QRegularExpression name(
        QStringLiteral(R"(^(\d{1,3})\.? (.+?)(?: ?(?:On|Off|TCC|WDDM|MCDM|N/A|ERR!)\*?)?$)"));
    static const QRegularExpression bus(
        QStringLiteral(R"(^(?:[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:|(?:N/A|ERR!) (?:N/A|On|Off|ERR!)$))"));
    const auto match = name.match(cells[1]);
    if (!match.hasMatch() || !bus.match(cells[2]).hasMatch() || !match.captured(2).front().isLetter())
        return std::nullopt;
    gpu = {.name = match.captured(2).replace(u'…', "..."), .drivesDesktop = cells[2].endsWith(u"On")};
    return match.captured(1).toInt();
}

// "| N/A   33C    P0    52W / 400W |      0MiB / 40536MiB |"
void readUsageRow(const QStringList& cells, SeenGpu& gpu)
{
    static const QRegularExpression cap(QStringLiteral(R"(/ ?(\d{1,4})W)"));
    const Fill fill = memoryInCell(cells[2]);
    gpu.used = fill.used;
    gpu.total = fill.total;
    if (const auto watts = toolCount(cap.match(cells[1]).capturedView(1)))
        gpu.powerLimit = static_cast<double>(*watts);
}

// "|  0    5   0   0  |     13MiB / 19968MiB | 28      0 |"
void readSliceRow(const QStringList& cells, NodeReport& host)
{
    static const QRegularExpression ids(QStringLiteral(R"(^(\d{1,3})(?: \d{1,3}){3}$)"));
    const auto match = ids.match(cells[1]);
    if (const auto total = match.hasMatch() ? memoryInCell(cells[2]).total : std::nullopt)
        host.see(match.captured(1).toInt(), {.slice = total});
}

// A laptop's or WSL's desktop shows only among the processes. A headless server's Xorg takes 4 MiB.
void readProcessRow(const QString& cell, NodeReport& host)
{
    static const QRegularExpression graphics(QStringLiteral(R"(^(\d{1,3}) (?:\S+ ){1,3}(?:C\+)?G )"));
    const auto match = graphics.match(cell);
    const auto gpu = match.hasMatch() ? host.gpus.find(match.captured(1).toInt()) : host.gpus.end();
    if (gpu != host.gpus.end() && toolSize(cell.section(' ', -1)).value_or(GiB) > MiB * 32)
        gpu->second.drivesDesktop = true;
}

} // namespace

void readSmiTable(const Output& output, NodeReport& host)
{
    constexpr qsizetype widestRow = 400;
    std::optional<int> pending;
    SeenGpu gpu;
    for (const QString& line : output.lines) {
        if (line.size() > widestRow || !line.contains('|'))
            continue;
        const QStringList cells = splitCells(line, '|');
        if (pending) {
            if (cells.size() > 3)
                readUsageRow(cells, gpu);
            host.see(*std::exchange(pending, std::nullopt), gpu);
        }
        if (cells.size() > 3) {
            pending = readNameRow(cells, gpu);
            readSliceRow(cells, host);
        } else if (cells.size() == 3) {
            readProcessRow(cells[1], host);
        }
    }
    if (pending)
        host.see(*pending, gpu);
}

} // namespace headroom
