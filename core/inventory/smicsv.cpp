#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QDateTime>
#include <QRegularExpression>

// nvidia-smi --query-gpu=... --format=csv, with or without its header and units.
namespace headroom {
namespace {

QStringList queryFields(QStringList fields)
{
    for (QString& field : fields) {
        field = field.left(field.indexOf(' ')).toLower();
        if (field.startsWith(u"gpu_"))
            field.remove(0, 4);
    }
    return fields;
}

// "name, memory.total [MiB]", and no line of prose
bool isQueryHeader(const QStringList& cells)
{
    static const QRegularExpression field(QStringLiteral(R"(^(?:[\w.]++(?: \[.*\])?)?$)"));
    static const QStringList telling{"name", "memory.total", "uuid", "pci.bus_id"};
    const QStringList fields = queryFields(cells);
    return std::ranges::any_of(telling, [&](const QString& name) { return fields.contains(name); })
        && !fields.contains("pid")
        && std::ranges::all_of(cells, [](const QString& cell) { return field.match(cell).hasMatch(); });
}

bool isDriversName(const QString& cell)
{
    static const QRegularExpression brand(
        QStringLiteral(R"(^(?:NVIDIA|Tesla|GeForce|Quadro|TITAN|GRID|A100-)[\w -]{2,70}$)"));
    return brand.match(cell).hasMatch() && !cell.startsWith(u"NVIDIA-SMI")
        && (std::ranges::any_of(cell, [](QChar c) { return c.isDigit(); }) || cell.contains(u"TITAN"));
}

// With neither header nor command, the name is known by its brand, and the total is the largest size.
QStringList guessFields(const QStringList& cells)
{
    static const QRegularExpression figure(
        QStringLiteral(R"(^(?:[\d\[].{0,30}|GPU-[\w-]+|P\d+|\w+abled|Default|N/A)$)"));
    QStringList fields(cells.size());
    qsizetype largest = -1;
    for (qsizetype at = 0; at < cells.size(); ++at) {
        if (isDriversName(cells[at]))
            fields[at] = "name";
        else if (!figure.match(cells[at]).hasMatch())
            return {};
        else if (toolSize(cells[at], MiB) > (largest < 0 ? GiB * 2 : toolSize(cells[largest], MiB)))
            largest = at;
    }
    const qsizetype name = fields.indexOf("name");
    if (name < 0 || (cells.size() == 1 && gpusNamed(cells[name]).empty()))
        return {};
    if (largest >= 0 && toolSize(cells[largest], MiB) < GiB * 1024)
        fields[largest] = "memory.total";
    if (name > 0 && cells[0].size() <= 2)
        fields[0] = "index";
    return fields;
}

SeenGpu gpuInQueryRow(const QStringList& fields, const QStringList& cells)
{
    const auto cell = [&](const char* field) { return cells.value(fields.indexOf(field)); };
    SeenGpu gpu{.name = cell("name"),
                .total = toolSize(cell("memory.total"), MiB),
                .used = toolSize(cell("memory.used"), MiB),
                .drivesDesktop = cell("display_active") == "Enabled"};
    if (const double watts = cell("power.limit").section(' ', 0, 0).toDouble(); watts > 0)
        gpu.powerLimit = watts;
    return gpu;
}

} // namespace

void readSmiCsv(const Output& output, NodeReport& host)
{
    static const QRegularExpression query(QStringLiteral(R"(--query-gpu[= ]['"]?([\w.,]+))"));
    constexpr qsizetype widestRow = 8000;
    QStringList stated = queryFields(query.match(output.command).captured(1).split(',', Qt::SkipEmptyParts));
    QHash<QString, int> indexById;
    int position = 0;
    QDateTime lastTime;
    for (const QString& line : output.lines) {
        const bool mayStart = line.contains(u"name", Qt::CaseInsensitive) || line.contains(u"memory.total")
            || line.contains(u"NVIDIA") || line.contains(u"Tesla") || line.contains(u"GeForce")
            || line.contains(u"Quadro") || line.contains(u"A100-") || line.contains(u"TITAN")
            || line.contains(u"GRID ");
        if (line.size() > widestRow || line.trimmed().isEmpty() || (stated.isEmpty() && !mayStart))
            continue;
        const QStringList cells = splitCells(line, delimiterOf(line));
        if (isQueryHeader(cells)) {
            stated = queryFields(cells);
            position = 0;
            continue;
        }
        const QStringList fields = stated.size() == cells.size() ? stated : guessFields(cells);
        const SeenGpu gpu = gpuInQueryRow(fields, cells);
        const bool amongFields = fields.contains("pci.bus_id") || fields.contains("driver_version");
        if (!gpu.total && !amongFields && !isDriversName(gpu.name) && gpusNamed(gpu.name).empty())
            continue;
        // A query in a loop lists each GPU again. With no id, only the pause between two rounds shows it.
        constexpr qint64 shortestPauseMs = 400;
        const auto time =
            QDateTime::fromString(cells.value(fields.indexOf("timestamp")).replace('/', '-'), Qt::ISODateWithMs);
        position = std::exchange(lastTime, time).msecsTo(time) > shortestPauseMs ? 0 : position;
        const QString id = cells.value(fields.indexOf("uuid")) + cells.value(fields.indexOf("pci.bus_id"));
        bool numbered = false;
        int index = cells.value(fields.indexOf("index")).toInt(&numbered);
        if (!numbered)
            index = id.isEmpty() ? position++ : indexById.value(id, static_cast<int>(indexById.size()));
        indexById.insert(id, index);
        host.see(index, gpu);
    }
}

} // namespace headroom
