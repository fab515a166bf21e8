#include "core/inventory/sheetcolumns.h"

#include "core/base/text.h"
#include "core/base/tr.h"
#include "core/inventory/currency.h"

#include <QRegularExpression>

namespace headroom {
namespace {

// Patterns for column titles; the first match wins. A title is first reduced to its letters and digits, without its
// unit, and converted to simplified Chinese.
const std::vector<std::pair<SheetField, QRegularExpression>>& titleForms()
{
    const auto whole = [](const char* pattern) {
        return QRegularExpression(QRegularExpression::anchoredPattern(QString::fromUtf8(pattern)));
    };
    static const std::vector<std::pair<SheetField, QRegularExpression>> forms{
        {SheetField::Currency, whole("currency|ccy|währung|devise|moneda|币种|货币(单位)?|币别")},
        {SheetField::GpuPrice,
         whole("(price|cost|rate)?(per)?gpu(per)?(hour|hr|h)(price|cost|rate)?|"
               "(每|单)(卡|gpu)每?小?时(价格?|单价|费用|租金)?|卡时(价格?|单价|费用)|(价格|单价|费用|租金)每?卡每?小?"
               "时")},
        {SheetField::Price,
         whole("(hourly)?(price|cost|rate|preis|kosten|prix|coût|precio)?(per|pro|par|por)?(node)?(hour|hr|h|stunde|"
               "heure|hora)"
               "(price|cost|rate|h|hr)?|hourly(price|cost|rate)?|stundenpreis|每?小?时(价格?|单价|费用|租金|成本)|时租|"
               "(价格|单价|费用|租金|成本)每?(小?时|h)")},
        {SheetField::AllGpuMemory,
         whole("total(vram|gpu(memory|mem|ram))|(vram|gpu(memory|mem|ram))total|总显存|显存(总量|合计)")},
        {SheetField::GpuMemory,
         whole("vram(size)?(per)?(gpu|card)?|(gpu|card|video|graphics)(memory|mem|ram|vram|speicher)(size)?(per(gpu|"
               "card))?|"
               "(memory|mem|ram)(per)?(gpu|card)|hbm|grafikspeicher|"
               "([单每]张?卡|gpu|显卡)?(显存|显示内存)(容量|大小)?|(gpu|显卡)内存(容量|大小)?")},
        {SheetField::AllGpus,
         whole(
             "total(num|number)?(of)?(gpus?|cards)(count)?|(gpus?|cards)total|总(gpu|显?卡)数量?|(gpu|显?卡)总数量?")},
        {SheetField::Gpus,
         whole("(num|no|n|number|count|qty|quantity|anzahl|nombre)(of|de)?(gpus?|cards|accelerators)|(gpu|card|"
               "accelerator)s?(count|qty|quantity|num|number|anzahl)|gpus|"
               "cards|accelerators|(gpu卡?|显卡|加速卡|卡)的?[个张块]?数[量目]?|张数")},
        {SheetField::Gpu,
         whole(
             "(gpu|card|accelerator|(graphics|video|gpu)(card)?|grafikkarte|cartegraphique)(model|modell|type|typ|name|"
             "product)?|model|modell|modèle|modelo|(gpu卡?|显卡|加速卡|计算卡|图形卡)(型号|类型|名称|规格|配置)?|型号|"
             "卡型号?")},
        {SheetField::Nodes,
         whole("(num|no|n|number|total|anzahl)?(of)?(nodes|machines|servers|hosts|instances|knoten)|(node|machine|"
               "server|host|instance)(count|qty|quantity)|"
               "n[oœ]e?uds|nodos|(节点|机器|服务器|主机|实例)[个台总]?数[量目]?|台数")},
        {SheetField::Quantity,
         whole("count|qty|quantity|num|units|pcs|anzahl|menge|stück|quantité|cantidad|数量|个数")},
        {SheetField::Memory,
         whole("(total)?(memory|mem)(size|total|capacity)?|speicher|mémoire|memoria|内存(容量|大小)?")},
        {SheetField::Ram,
         whole("(host|system|sys|cpu|main|total|node|server)?d?(ram|memory|mem)(size|total)?|(arbeits|haupt)speicher|"
               "mémoirevive|"
               "(系统|主机?|物理|运行|机器|节点|服务器|cpu|总)内存(容量|大小)?|主存")},
        {SheetField::Cores,
         whole("(num|no|number)?(of)?(physical)?(cpu)?(physical)?(cores|corecount|kerne|cœurs|núcleos)|(cpu|处理器)?("
               "物理)?(核心?数量?|核心|核)")},
        {SheetField::Simd, whole("(cpu)?(simd|指令集)")},
        {SheetField::Shm, whole("(dev)?shm|sharedmemory|共享内存")},
        {SheetField::Nvme, whole("(local|本地)?nvme(ssd|storage|disk|硬盘|容量)?")},
        {SheetField::Disk,
         whole("(free|local)?(disk|storage|scratch|ssd)(space|free|size)?|festplatte|disque|(本地|可用)?(磁盘|硬盘|"
               "存储|数据盘)(空间|容量|大小)?")},
        {SheetField::Network,
         whole("(network|net|nic|ethernet|infiniband|ib|fabric|netzwerk|netz|réseau)(speed|bandwidth|rate)?|(网络|网卡)"
               "(带宽|速度|速率)?")},
        {SheetField::Link, whole("gpu(link|interconnect|互联|互连)|卡间互[联连]")},
        {SheetField::Name,
         whole("(machine|host|node|server|cluster|system|computer|instance|workstation)?(name)?|rechner|maschine|nom|"
               "nombre|"
               "名[称字]|(机器|主机|节点|服务器|设备|集群|实例|工作站)(名[称字]?)?")},
    };
    return forms;
}

// Taiwan's and Hong Kong's words and characters, as far as the titles above need them.
QString inSimplifiedChinese(QString title)
{
    static constexpr std::pair<QStringView, QStringView> words[] = {
        {u"記憶體", u"内存"}, {u"顯示卡", u"显卡"}, {u"伺服器", u"服务器"}, {u"硬碟", u"硬盘"}, {u"磁碟", u"磁盘"},
        {u"儲存", u"存储"},   {u"網路", u"网络"},   {u"頻寬", u"带宽"},     {u"叢集", u"集群"}, {u"共用", u"共享"}};
    constexpr QStringView traditional =
        u"機節點數顯號類規價時單費總內稱設備務實網絡帶寬盤儲間處統運個張塊幣種貨別聯連計圖據臺";
    constexpr QStringView simplified =
        u"机节点数显号类规价时单费总内称设备务实网络带宽盘储间处统运个张块币种货别联连计图据台";
    static_assert(traditional.size() == simplified.size());
    for (const auto& [from, to] : words)
        title.replace(from.toString(), to.toString());
    for (QChar& c : title) {
        if (const qsizetype at = c.unicode() > 127 ? traditional.indexOf(c) : -1; at >= 0)
            c = simplified[at];
    }
    return title;
}

const QRegularExpression& digitsWithMarks()
{
    static const QRegularExpression form(QStringLiteral(R"(\d[\d.,'’ \x{202f}\x{a0}]*+(?:[eE][+-]?\d++)?|[.,]\d++)"));
    return form;
}

std::optional<double> unitFactor(const QString& unit, SheetField field)
{
    static const QRegularExpression dollars(QStringLiteral(R"(^(?:(?:/|per|每)(?:h|hr|hour|小?[时時]))?$)"));
    static const QRegularExpression counted(
        QStringLiteral("^(?:[x×*]|cores?|c|gpus?|cards?|nodes?|pcs|units?|[张張块塊卡个個片台臺核]|核心)?$"));
    static const QRegularExpression size(
        QStringLiteral("^([kmgt])(?:i?b|i|o)?(?:g?ddr\\dx?|hbm\\d?e?|ecc|ram|nvme|ssd|hdd)*$"));
    static const QRegularExpression rate(
        QStringLiteral("^([mg])(?:bit/?s?|b/s|bps|be|b)?(?:ib|infiniband|ethernet)?$"));
    switch (field) {
    case SheetField::Price:
    case SheetField::GpuPrice:
        return dollars.match(withoutCurrency(unit)).hasMatch() ? std::optional(1.0) : std::nullopt;
    case SheetField::Network:
        if (const auto match = rate.match(unit); match.hasMatch())
            return match.captured(1) == "m" ? 0.001 : 1;
        break;
    case SheetField::Nodes:
    case SheetField::Gpus:
    case SheetField::AllGpus:
    case SheetField::Quantity:
    case SheetField::Cores: return counted.match(unit).hasMatch() ? std::optional(1.0) : std::nullopt;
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
    static const QRegularExpression perNode(QStringLiteral(
        R"((?:per|pro|/)[ _]?(?:node|machine|server|host|knoten)\b(?!.h)|[每单/](?:个|台)?(?:节点|机器?|服务器|主机|台))"));
    static const QRegularExpression filler(QStringLiteral(R"(\bin\b|\([张块个台核]\)|\([gt]\)|的|[^\p{L}\d])"));
    static const QRegularExpression shortUnit(QStringLiteral(R"((?<=\()[gt](?=\)))"));
    static const QRegularExpression foreign(
        QStringLiteral(R"(stunde|heure|hora|preis|kosten|prix|precio|[^\x00-\x7f])"));
    constexpr qsizetype longestTitle = 60;
    SheetColumn column{title};
    // A share, such as "GPU%" or "VRAM%", is neither a name nor a size.
    if (title.size() > longestTitle || title.contains('%'))
        return column;
    QString words = inSimplifiedChinese(title.normalized(QString::NormalizationForm_KC).toLower());
    if (words.trimmed() == "#") // it numbers the rows
        return column;
    column.unit = unit.match(words).captured().remove('_').remove(' ');
    column.unit = column.unit.isEmpty() ? shortUnit.match(words).captured() : column.unit;
    column.isPerNode = words.contains(perNode);
    words = withoutCurrency(words.replace('#', "num").remove(unit).remove(perNode)).remove(filler);
    column.isEnglish = !words.contains(foreign);
    for (const auto& [field, form] : titleForms()) {
        if (!words.isEmpty() && form.match(words).hasMatch()) {
            column.field = field;
            break;
        }
    }
    if (column.field == SheetField::Memory && column.isPerNode)
        column.field = SheetField::Ram;
    if (column.field == SheetField::None && column.unit.contains(u"bit"))
        column.field = SheetField::Network;
    return column;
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

Result<double> sheetNumber(const QString& written, const SheetColumn& column, std::optional<QChar> decimalMark)
{
    // "8 x 64 GB", "80GB*8": parts that add up, except for the memory of each GPU and the speed of each port.
    static const QRegularExpression several(QStringLiteral(
        R"(^(?<parts>\d{1,3}) ?[xX×*] ?(?<each>\d.*)$|^(?<one>\d.*?[A-Za-z]) ?[xX×*] ?(?<times>\d{1,3})$)"));
    QString cell = written.normalized(QString::NormalizationForm_KC);
    double parts = 1;
    if (const auto match = several.match(cell); match.hasMatch() && !isPriceField(column.field)) {
        const bool addsUp = column.field != SheetField::GpuMemory && column.field != SheetField::Network;
        parts = addsUp ? (match.captured("parts") + match.captured("times")).toDouble() : 1;
        cell = match.captured("each") + match.captured("one");
    }
    static const QRegularExpression grouping(QStringLiteral(R"([.,'’ \x{202f}\x{a0}](?=\d{3}(?!\d)))"));
    const auto match = digitsWithMarks().match(cell);
    QString digits = match.captured().trimmed();
    const QString unit = (cell.left(match.capturedStart()) + cell.mid(match.capturedEnd())).toLower().remove(' ');
    const auto factor = unitFactor(unit.isEmpty() ? column.unit : unit, column.field);

    // Only a price, or a size in terabytes, is ever written with three decimals.
    const bool isPrice = isPriceField(column.field);
    auto mark = provenDecimalMark(cell);
    if (!mark && (isPrice || factor > 1.0) && digits.count('.') + digits.count(',') == 1) {
        if (!decimalMark)
            return fail(Tr::tr("%1 could have a decimal mark or a thousands mark. Write it with two or four decimals.")
                            .arg(quoted(written)));
        mark = decimalMark;
    }
    const qsizetype point = mark && digits.contains(*mark) ? digits.lastIndexOf(*mark) : digits.size();
    digits = digits.left(point).remove(grouping) + (point < digits.size() ? '.' + digits.mid(point + 1) : QString());
    bool isNumber = false;
    const double number = digits.toDouble(&isNumber);
    if (!isNumber || !factor)
        return fail(Tr::tr("%1 is not a number in a unit that suits this column.").arg(quoted(written)));
    return number * *factor * parts;
}

} // namespace headroom
