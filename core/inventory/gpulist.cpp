#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>

// A GPU on each line: nvidia-smi -L, PyTorch's collect_env and gpustat.
namespace headroom {

void readGpuList(const Output& output, NodeReport& host)
{
    static const QRegularExpression listed(
        QStringLiteral(R"(^GPU (\d{1,3}): ([^()]{2,80}?(?: \(nvgpu\))?)( ?\((?:UUID|S/N).*)?$)"));
    static const QRegularExpression gpustat(
        QStringLiteral(R"(^\[(\d{1,3})\] ([^|]{2,80}) \|[^|]{0,80}\| \d{1,7} / (\d{1,7} MB))"));
    constexpr QStringView heading = u"GPU models and configuration:";
    bool underHeading = false;
    int index = -1;
    for (const QString& raw : output.lines) {
        if (!raw.contains(u"GPU") && !raw.contains(u"MIG") && !raw.contains(u" MB")) {
            underHeading = underHeading && raw.trimmed().isEmpty();
            continue;
        }
        QString line = raw.simplified();
        const bool isHeading = line.startsWith(heading);
        if (isHeading) {
            underHeading = true;
            line = line.mid(heading.size()).trimmed();
        }
        if (const auto match = listed.match(line); match.hasMatch()) {
            const QString name = match.captured(2);
            if (underHeading || match.capturedLength(3) > 0 || !gpusNamed(name).empty()) {
                index = match.captured(1).toInt();
                host.see(index, {.name = name});
            }
        } else if (line.startsWith(u"MIG ")) {
            host.see(index, {.slice = migProfileMemory(line)});
        } else if (isHeading && line.contains(u"(gfx")) { // ROCm's build names the first GPU alone
            host.see(0, {.name = line.section('(', 0, 0).trimmed(), .count = 0});
        } else if (const auto row = gpustat.match(line); row.hasMatch()) {
            host.see(row.captured(1).toInt(), {.name = row.captured(2), .total = toolSize(row.capturedView(3))});
        }
    }
}

} // namespace headroom
