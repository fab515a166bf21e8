#include "core/base/jsonreader.h"
#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>

// amd-smi: the table that it prints with no arguments, and `static` as text, JSON or CSV.
namespace headroom {
namespace {

// A virtual function or an old driver gives a name that says less than the device id.
SeenGpu amdGpu(const QString& name, const QString& deviceId, std::optional<Bytes> total)
{
    const QString named = amdProduct(name);
    const QString byId = deviceId.startsWith(u"0x") ? amdProduct(deviceId) : QString();
    return {.name = gpusNamed(named).empty() && !byId.isEmpty() ? byId : named, .total = total};
}

// "| 0000:05:00.0  AMD Instinct MI300X | 0 %  40 °C  0  142/750 W |", then "| 0  0  7  SPX/NPS1 | 0 %  N/A  283/196592
// MB |"
void readAmdTable(const QStringList& lines, NodeReport& host)
{
    static const QRegularExpression named(
        QStringLiteral(R"(\| ?[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.\d ([^|]{1,80}?) ?\|)"));
    static const QRegularExpression filled(
        QStringLiteral(R"(\| ?(\d{1,3}) [^|]{1,80}\|[^|]{0,80}?(?:/(\d{1,7} MB))? ?\|)"));
    QString name;
    for (const QString& raw : lines) {
        const QString line = raw.simplified();
        if (const auto first = named.match(line); first.hasMatch())
            name = first.captured(1);
        else if (const auto second = name.isEmpty() ? QRegularExpressionMatch() : filled.match(line); second.hasMatch())
            host.see(second.captured(1).toInt(), amdGpu(std::exchange(name, {}), {}, toolSize(second.capturedView(2))));
    }
}

void readAmdText(const QStringList& lines, NodeReport& host)
{
    std::map<int, QHash<QString, QString>> gpus;
    int index = 0;
    QString section;
    for (const QString& line : lines) {
        const auto [key, value] = splitAtColon(line);
        if (key == "GPU")
            index = value.toInt();
        else if (value.isEmpty() && !key.isEmpty())
            section = key;
        else if (key == "MARKET_NAME" || key == "DEVICE_ID" || (section == "VRAM" && key.endsWith(u"SIZE")))
            gpus[index].insert(key.section('_', -1), value);
    }
    for (const auto& [at, fields] : gpus)
        host.see(at, amdGpu(fields["NAME"], fields["ID"], toolSize(fields["SIZE"], MiB)));
}

void readAmdJson(const QString& text, NodeReport& host)
{
    static const QRegularExpression opens(QStringLiteral(R"(^\s*[\[{])"), QRegularExpression::MultilineOption);
    const qsizetype start = std::max<qsizetype>(0, text.indexOf(opens));
    const qsizetype end = std::max(text.lastIndexOf(']'), text.lastIndexOf('}')) + 1;
    const Json json = parseJsonAsIs(text.mid(start, end - start)).value_or(Json());
    const Json list = json.contains("gpu_data") ? json["gpu_data"] : json.is_array() ? json : Json::array({json});
    for (const Json& gpu : list) {
        const auto index = wholeNumber(jsonAt(gpu, "gpu"));
        const Json& size = jsonAt(gpu, "vram.size");
        const QString total =
            size.is_object() ? unquoted(jsonAt(size, "value")) + unquoted(jsonAt(size, "unit")) : unquoted(size);
        if (const Json& name = jsonAt(gpu, "asic.market_name"); index && *index < maxGpusInNode && name.is_string())
            host.see(static_cast<int>(*index),
                     amdGpu(unquoted(name), unquoted(jsonAt(gpu, "asic.device_id")), toolSize(total, MiB)));
    }
}

void readAmdCsv(const QStringList& lines, NodeReport& host)
{
    QStringList header;
    for (const QString& line : lines) {
        const QStringList cells = splitCells(line, ',');
        const auto cell = [&](const char* title) { return cells.value(header.indexOf(title)); };
        bool numbered = false;
        const int index = cell("gpu").toInt(&numbered);
        if (cells.contains("market_name"))
            header = cells;
        else if (numbered && cells.size() == header.size())
            host.see(index, amdGpu(cell("market_name"), cell("device_id"), toolSize(cell("size"), MiB)));
    }
}

} // namespace

void readAmdSmi(const Output& output, NodeReport& host)
{
    if (output.mentions(u"GPU-Name") || output.mentions(u"AMD-SMI"))
        readAmdTable(output.lines, host);
    if (output.mentions(u"MARKET_NAME"))
        readAmdText(output.lines, host);
    if (output.mentions(u"\"market_name\""))
        readAmdJson(output.text, host);
    else if (output.mentions(u",market_name"))
        readAmdCsv(output.lines, host);
}

} // namespace headroom
