#include "core/inventory/sheetcolumns.h"

#include "core/base/text.h"
#include "core/base/tr.h"

#include <QRegularExpression>

namespace headroom {
namespace {

// Against a title's letters and digits alone, without its unit. The first that matches decides.
const std::vector<std::pair<SheetField, QRegularExpression>>& titleForms()
{
    const auto whole = [](const char* pattern) {
        return QRegularExpression(QRegularExpression::anchoredPattern(QString::fromUtf8(pattern)));
    };
    static const std::vector<std::pair<SheetField, QRegularExpression>> forms{
        {SheetField::GpuPrice, whole("(price|cost|rate|usd)?(per)?gpu(per)?(hour|hr|h)(price|cost|rate)?")},
        {SheetField::Price,
         whole("(hourly)?(price|cost|rate|preis|prix|precio|usd)?(per|pro|par)?(node)?(hour|hr|h|stunde|heure|hora)"
               "(price|cost|rate)?|hourly(price|cost|rate)?|每小时价格")},
        {SheetField::GpuMemory, whole("vram(pergpu)?|gpu(memory|mem|ram|vram|speicher)(pergpu)?|memorypergpu|显存")},
        {SheetField::Gpus,
         whole("(num|no|n|number|count|anzahl)(of)?(gpus?|cards)|gpus?(count|qty|quantity|num|number|anzahl)|gpus|"
               "cards|gpu数量?")},
        {SheetField::Gpu,
         whole("(gpu|card|accelerator|graphics|graphicscard|grafikkarte|cartegraphique)(model|modell|type|typ|name|"
               "product)?|model|显卡|gpu型号")},
        {SheetField::Nodes,
         whole("(num|no|n|number)?(of)?(nodes|machines|servers|hosts)|(node|machine|server)?count|qty|quantity|"
               "units|knoten|anzahl|n[oœ]e?uds|nodos|节点数")},
        {SheetField::Ram,
         whole("(host|system|sys|cpu|main|total|node)?(ram|memory|mem)(size|total)?|arbeitsspeicher|mémoire|内存")},
        {SheetField::Cores, whole("(physical)?(cpu)?(physical)?(cores|kerne|cœurs|núcleos)|核数")},
        {SheetField::Simd, whole("(cpu)?simd")},
        {SheetField::Shm, whole("(dev)?shm|sharedmemory")},
        {SheetField::Nvme, whole("(local)?nvme(ssd|storage|disk)?")},
        {SheetField::Disk, whole("(free|local)?(disk|storage|scratch|ssd)(space|free)?")},
        {SheetField::Network,
         whole("(network|net|nic|ethernet|infiniband|ib|fabric|netzwerk|netz|réseau)(speed|bandwidth|rate)?|网络")},
        {SheetField::Link, whole("gpu(link|interconnect)")},
        {SheetField::Name,
         whole("(machine|host|node|server|cluster|system|computer|instance)?(name)?|rechner|maschine|nom|nombre|名称")},
    };
    return forms;
}

const QRegularExpression& digitsWithMarks()
{
    static const QRegularExpression form(QStringLiteral(R"(\d[\d.,'’ \x{202f}\x{a0}]*+(?:[eE][+-]?\d++)?|[.,]\d++)"));
    return form;
}

std::optional<double> unitFactor(const QString& unit, SheetField field)
{
    static const QRegularExpression dollars(QStringLiteral(R"(^(?:us\$|usd|\$)?(?:(?:/|per)(?:h|hr|hour))?$)"));
    static const QRegularExpression size(QStringLiteral("^([kmgt])(?:i?b|i|o)?$"));
    static const QRegularExpression rate(
        QStringLiteral("^([mg])(?:bit/?s?|b/s|bps|be|b)?(?:ib|infiniband|ethernet)?$"));
    switch (field) {
    case SheetField::Price:
    case SheetField::GpuPrice: return dollars.match(unit).hasMatch() ? std::optional(1.0) : std::nullopt;
    case SheetField::Network:
        if (const auto match = rate.match(unit); match.hasMatch())
            return match.captured(1) == "m" ? 0.001 : 1;
        break;
    case SheetField::Nodes:
    case SheetField::Gpus:
    case SheetField::Cores:
        return unit.isEmpty() || unit == "x" || unit == "×" || unit == "cores" ? std::optional(1.0) : std::nullopt;
    default:
        if (const auto match = size.match(unit); match.hasMatch())
            return std::pow(1024.0, static_cast<double>(QStringView(u"kmgt").indexOf(match.captured(1)) - 2));
    }
    return unit.isEmpty() ? std::optional(1.0) : std::nullopt;
}

} // namespace

SheetColumn sheetColumn(const QString& title)
{
    static const QRegularExpression unit(
        QStringLiteral(R"((?<![a-z])(?:[kmgt](?:i[ _]?)?b|[gt]o|[mg]bit(?:[/_ ]s)?|[mg]bps|[mg]b/s)(?![a-z/]))"));
    static const QRegularExpression filler(QStringLiteral(
        R"((?:per|pro|/)[ _]?(?:node|machine|server|host|knoten)\b(?!.h)|\b(?:in|usd|eur|chf|gbp)\b|_usd|[^\p{L}\d])"));
    constexpr qsizetype longestTitle = 60;
    SheetColumn column{title};
    QString words = title.toLower().replace('#', "num");
    if (words.size() > longestTitle)
        return column;
    column.unit = unit.match(words).captured().remove('_').remove(' ');
    words.remove(unit).remove(filler);
    for (const auto& [field, form] : titleForms()) {
        if (!words.isEmpty() && form.match(words).hasMatch()) {
            column.field = field;
            break;
        }
    }
    if (column.field == SheetField::None && column.unit.contains(u"bit"))
        column.field = SheetField::Network;
    return column;
}

bool namesOtherCurrency(const QString& text)
{
    static const QRegularExpression currency(QStringLiteral("[€£¥₹₩]|\\b(?:EUR|CHF|GBP|CNY|RMB|JPY|INR|CAD|AUD|SEK)"),
                                             QRegularExpression::CaseInsensitiveOption);
    return currency.match(text).hasMatch();
}

std::optional<QChar> provenDecimalMark(const QString& cell)
{
    const QString digits = digitsWithMarks().match(cell).captured().trimmed();
    const qsizetype at = std::max(digits.lastIndexOf('.'), digits.lastIndexOf(','));
    if (at < 0 || digits.count(digits[at]) > 1)
        return std::nullopt;
    const bool hasBoth = digits.contains('.') && digits.contains(',');
    const bool mayGroup = digits.size() - at == 4 && at >= 1 && at <= 3 && digits.front() != '0';
    return hasBoth || !mayGroup ? std::optional(digits[at]) : std::nullopt;
}

Result<double> sheetNumber(const QString& cell, const SheetColumn& column, std::optional<QChar> decimalMark)
{
    static const QRegularExpression grouping(QStringLiteral(R"([.,'’ \x{202f}\x{a0}](?=\d{3}(?!\d)))"));
    const auto match = digitsWithMarks().match(cell);
    QString digits = match.captured().trimmed();
    const QString unit = (cell.left(match.capturedStart()) + cell.mid(match.capturedEnd())).toLower().remove(' ');
    const auto factor = unitFactor(unit.isEmpty() ? column.unit : unit, column.field);

    // Only a price, or a size in terabytes, is ever written with three decimals.
    const bool isPrice = column.field == SheetField::Price || column.field == SheetField::GpuPrice;
    auto mark = provenDecimalMark(cell);
    if (!mark && (isPrice || factor > 1.0) && digits.count('.') + digits.count(',') == 1) {
        if (!decimalMark)
            return fail(Tr::tr("%1 could have a decimal mark or a thousands mark. Write it with two or four decimals.")
                            .arg(quoted(cell)));
        mark = decimalMark;
    }
    const qsizetype point = mark && digits.contains(*mark) ? digits.lastIndexOf(*mark) : digits.size();
    digits = digits.left(point).remove(grouping) + (point < digits.size() ? '.' + digits.mid(point + 1) : QString());
    bool isNumber = false;
    const double number = digits.toDouble(&isNumber);
    if (!isNumber || !factor)
        return fail(Tr::tr("%1 is not a number in a unit that suits this column.").arg(quoted(cell)));
    return number * *factor;
}

} // namespace headroom
