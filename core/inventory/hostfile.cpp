#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>

// The hostfile of DeepSpeed and Open MPI. A slot is a GPU.
namespace headroom {

void readHostfile(const Output& output, Cluster& cluster)
{
    static const QRegularExpression entry(QStringLiteral(
        R"(^\s*+([\w.@:\x{80}-\x{ffff}-]++)\s++slots ?= ?(\d++)(?:\s++(?:max[_-]slots|port)=\d++)*+\s*+(?:#.*)?$)"));
    for (const QString& line : output.lines) {
        if (!line.contains(u"slots"))
            continue;
        const auto match = entry.match(line);
        const auto count = toolCount(match.capturedView(2));
        if (NodeReport* node = count ? cluster.node(match.captured(1)) : nullptr)
            node->hardware.gpusPerNode = count;
    }
}

} // namespace headroom
