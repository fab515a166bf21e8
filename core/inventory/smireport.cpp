#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>
#include <QXmlStreamReader>

// nvidia-smi -q: the same tree of fields, as indented text or, with -x, as XML.
namespace headroom {
namespace {

// `path` leads from the GPU to the field, in the XML's words.
void takeReportField(const QStringList& path, const QString& value, SeenGpu& gpu)
{
    const QString& field = path.back();
    const QString section = path.value(path.size() - 2);
    const bool isMemory = section == "fb_memory_usage" || section == "memory_usage"; // the latter before driver 331
    if (field == "product_name")
        gpu.name = value;
    else if (field == "display_active")
        gpu.drivesDesktop = value == "Enabled";
    else if (isMemory && field == "total" && path.front().startsWith(u"mig_device"))
        gpu.slice = std::max(gpu.slice, toolSize(value));
    else if (isMemory && field == "total")
        gpu.total = toolSize(value);
    else if (isMemory && field == "used" && path.size() == 2)
        gpu.used = toolSize(value);
}

// A report that is cut short, or asked of one GPU, still says how many there are.
void countAttached(std::optional<Count> attached, int listed, NodeReport& host)
{
    if (listed > 0 && attached > listed)
        host.hardware.gpusPerNode = attached;
}

} // namespace

void readSmiReport(const Output& output, NodeReport& host)
{
    static const QRegularExpression heading(QStringLiteral(R"(^\s{0,8}GPU [0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:\S+\s*$)"));
    constexpr qsizetype deepest = 8;
    std::vector<SeenGpu> gpus;
    QStringList buses;
    std::optional<Count> attached;
    QStringList path;
    QList<qsizetype> indents;
    for (const QString& line : output.lines) {
        if (line.contains(u"Attached GPUs"))
            attached = toolCount(splitAtColon(line).second);
        if (line.contains(u"GPU ") && heading.match(line).hasMatch() && gpus.size() < maxGpusInNode) {
            // A report in a loop lists each GPU again.
            if (buses.contains(line.trimmed()))
                break;
            buses << line.trimmed();
            gpus.emplace_back();
            continue;
        }
        if (gpus.empty() || line.trimmed().isEmpty())
            continue;
        const qsizetype indent = std::ranges::find_if(line, [](QChar c) { return !c.isSpace(); }) - line.begin();
        while (!indents.isEmpty() && (indents.back() >= indent || indents.size() > deepest)) {
            indents.pop_back();
            path.pop_back();
        }
        indents << indent;
        path << line.section(':', 0, 0).trimmed().toLower().replace(' ', '_');
        takeReportField(path, splitAtColon(line).second, gpus.back());
    }
    int index = 0;
    for (const SeenGpu& gpu : gpus)
        host.see(index++, gpu);
    countAttached(attached, index, host);
}

void readSmiXml(const Output& output, NodeReport& host)
{
    constexpr QStringView root = u"<nvidia_smi_log>";
    if (!output.mentions(root))
        return;
    // Starting at the root leaves out the DTD, and with it every entity.
    QXmlStreamReader xml(output.text.mid(output.text.indexOf(root)));
    constexpr qsizetype deepest = 16;
    std::optional<Count> attached;
    QStringList path;
    SeenGpu gpu;
    int index = 0;
    while (!xml.atEnd() && path.size() < deepest) {
        xml.readNext();
        if (xml.isStartElement()) {
            path << xml.name().toString();
        } else if (xml.isEndElement()) {
            if (path.size() == 2 && path.back() == "gpu")
                host.see(index++, std::exchange(gpu, {}));
            path.pop_back();
        } else if (xml.isCharacters() && !xml.isWhitespace()) {
            if (path.value(1) == "attached_gpus")
                attached = toolCount(xml.text());
            else if (path.size() > 2 && path[1] == "gpu")
                takeReportField(path.mid(2), xml.text().trimmed().toString(), gpu);
        }
    }
    if (!gpu.name.isEmpty())
        host.see(index++, gpu);
    countAttached(attached, index, host);
}

} // namespace headroom
