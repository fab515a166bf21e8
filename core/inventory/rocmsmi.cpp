#include "core/base/json.h"
#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>

// rocm-smi as text, as a table, as CSV and as JSON.
namespace headroom {
namespace {

void takeRocmField(const QString& key, const QString& value, SeenGpu& gpu)
{
    static const QStringList nameKeys{"card series", "device name"};
    static const QStringList idKeys{"card model", "device id", "gpu id"};
    const QString field = key.toLower();
    if (nameKeys.contains(field) || idKeys.contains(field)) {
        const QString product = amdProduct(value);
        const bool improves = gpusNamed(gpu.name).empty() && !gpusNamed(product).empty();
        if (improves || (gpu.name.isEmpty() && nameKeys.contains(field)))
            gpu.name = product;
    } else if (field == "vram total memory (b)") {
        gpu.total = toolSize(value, Bytes{1});
    }
}

void readRocmJson(const Json& json, std::map<int, SeenGpu>& gpus)
{
    for (const auto& [card, fields] : json.items()) {
        if (!card.starts_with("card") || !fields.is_object())
            continue;
        SeenGpu& gpu = gpus[QString::fromStdString(card).mid(4).toInt()];
        for (const auto& [key, value] : fields.items())
            takeRocmField(QString::fromStdString(key), unquoted(value), gpu);
    }
}

void readRocmCsv(const Output& output, std::map<int, SeenGpu>& gpus)
{
    constexpr qsizetype maxColumns = 200;
    QStringList header;
    QChar delimiter;
    for (const QString& line : output.lines) {
        if (line.contains(u"device", Qt::CaseInsensitive)
            && splitCells(line, delimiterOf(line)).contains("device", Qt::CaseInsensitive)) {
            delimiter = delimiterOf(line);
            header = splitCells(line.toLower(), delimiter).mid(0, maxColumns);
        } else if (header.contains("device")) {
            // The vendor's name has a comma, and no quotes.
            const QStringList cells = splitCells(QString(line).replace(", Inc.", " Inc."), delimiter);
            const QString card = cells.value(header.indexOf("device"));
            for (qsizetype at = 0; card.startsWith(u"card") && at < std::min(header.size(), cells.size()); ++at)
                takeRocmField(header[at], cells[at], gpus[card.mid(4).toInt()]);
        }
    }
}

void readRocmText(const Output& output, std::map<int, SeenGpu>& gpus)
{
    static const QRegularExpression field(QStringLiteral(R"(^GPU\[(\d{1,3})\] ?: ([^:]{1,80}): ?(.*)$)"));
    static const QRegularExpression concise(
        QStringLiteral(R"(^(\d{1,3}) (?:\d{1,3} )?(?:\[?0x\w{4}\b|[\d.]{1,6}°?[cC] ))"));
    static const QRegularExpression deviceId(QStringLiteral(R"(0x7\w{3})"));
    const bool hasTable = output.mentions(u"Concise Info");
    for (const QString& raw : output.lines) {
        if (!hasTable && !raw.contains(u"GPU["))
            continue;
        const QString line = raw.simplified();
        if (const auto match = field.match(line); match.hasMatch()) {
            takeRocmField(match.captured(2), match.captured(3), gpus[match.captured(1).toInt()]);
        } else if (const auto row = concise.match(line); hasTable && row.hasMatch()) {
            takeRocmField("device id", deviceId.match(line).captured(), gpus[row.captured(1).toInt()]);
        }
    }
}

} // namespace

// Older drivers print a PCI device id, or a family's name, in place of the product's.
QString amdProduct(const QString& text)
{
    static const QHash<QString, QString> byDeviceId{{"0x740f", "MI210"},  {"0x7408", "MI250X"}, {"0x740c", "MI250X"},
                                                    {"0x74a1", "MI300X"}, {"0x74b5", "MI300X"}, {"0x74a5", "MI325X"}};
    if (text.startsWith(u"0x"))
        return byDeviceId.value(text.toLower());
    if (text == "N/A")
        return {};
    const QString bracketed = text.section('[', 1).section(']', 0, 0);
    return gpusNamed(bracketed).empty() ? text : bracketed;
}

void readRocmSmi(const Output& output, NodeReport& host)
{
    std::map<int, SeenGpu> gpus;
    if (output.mentions(u"\"card0\"") || output.mentions(u"\"card1\""))
        readRocmJson(output.jsonObject(), gpus);
    readRocmCsv(output, gpus);
    readRocmText(output, gpus);
    for (const auto& [index, gpu] : gpus)
        host.see(index, gpu);
}

} // namespace headroom
