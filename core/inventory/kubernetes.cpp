#include "core/base/json.h"
#include "core/hardware/offer.h"
#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>

// kubectl describe node, and kubectl get nodes with -o json, -o yaml or --show-labels.
namespace headroom {
namespace {

using KubeFields = QMap<QString, QString>;

struct KubeNode {
    QString name;
    KubeFields labels;
    KubeFields capacity;
    KubeFields allocatable;

    QString resource(const QString& key) const { return allocatable.value(key, capacity.value(key)); }
};

QString gpuOfKubeNode(const KubeNode& node)
{
    for (const char* key : {"nvidia.com/gpu.product", "amd.com/gpu.product-name", "beta.amd.com/gpu.product-name"}) {
        if (node.labels.contains(key))
            return node.labels[key];
    }
    if (const auto offer = findOffer(node.labels.value("node.kubernetes.io/instance-type")))
        return (*offer)->gpu;
    for (const char* key : {"cloud.google.com/gke-accelerator", "karpenter.k8s.aws/instance-gpu-name",
                            "k8s.amazonaws.com/accelerator", "gpu.nvidia.com/model", "gpu.nvidia.com/class"}) {
        if (node.labels.contains(key))
            return node.labels[key];
    }
    return {};
}

// Parses "64Gi", "129M" or "129e9". A lower-case "m" means milli, not mega.
std::optional<Bytes> kubeQuantity(const QString& text)
{
    bool isPlain = false;
    if (const double bytes = text.toDouble(&isPlain); isPlain)
        return bytes > 0 && std::isfinite(bytes) ? std::optional(Bytes{bytes}) : std::nullopt;
    return text.endsWith('m') ? toolSize(text.chopped(1), Bytes{0.001}) : toolSize(text, Bytes{1}, 1000);
}

// The first of the labels that the node has: NVIDIA's device plugin and GKE name the same things differently.
QString labelOf(const KubeNode& node, const char* nvidia, const char* gke)
{
    return node.labels.value(QStringLiteral("cloud.google.com/") + gke,
                             node.labels.value(QStringLiteral("nvidia.com/") + nvidia));
}

void addKubeNode(const KubeNode& node, Cluster& cluster)
{
    static const QRegularExpression suffix(QStringLiteral("-(?:MIG-.*|SHARED)$"));
    const QString product = gpuOfKubeNode(node).left(200);
    const auto labelled = toolCount(node.labels.value("nvidia.com/gpu.count"));
    const auto whole = toolCount(node.resource("nvidia.com/gpu"));
    const auto renamed = toolCount(node.resource("nvidia.com/gpu.shared"));
    auto count = whole ? whole : renamed ? renamed : toolCount(node.resource("amd.com/gpu"));
    // Sharing offers each GPU several times, unless the shared ones have a resource name of their own.
    const Count shares =
        whole && renamed ? 1 : toolCount(labelOf(node, "gpu.replicas", "gke-max-shared-clients-per-gpu")).value_or(1);
    if (labelled && (!count || shares > 1))
        count = labelled;
    else if (count)
        count = std::max<Count>(1, *count / shares);
    SeenGpu gpu{.name = QString(product).remove(suffix),
                .total = toolSize(node.labels.value("nvidia.com/gpu.memory"), MiB),
                .count = count.value_or(0)};
    const bool usesMps = labelOf(node, "gpu.sharing-strategy", "gke-gpu-sharing-strategy") == "mps";
    (usesMps ? gpu.mpsShares : gpu.timeShares) = shares;
    if (const auto slice =
            migProfileMemory(product + ' ' + node.labels.value("cloud.google.com/gke-gpu-partition-size")))
        gpu.slice = std::exchange(gpu.total, std::nullopt).value_or(*slice);
    if (!whole) {
        for (const auto& [key, amount] : node.allocatable.asKeyValueRange()) {
            if (const auto slice = toolCount(amount) ? migProfileMemory(key) : std::nullopt)
                gpu.slice = std::max<std::optional<Bytes>>(
                    gpu.slice, toolSize(node.labels.value(key + ".memory"), MiB).value_or(*slice));
        }
    }
    NodeReport* report = cluster.node(node.name.isEmpty() ? node.labels.value("kubernetes.io/hostname") : node.name);
    if (!report)
        return;
    report->needsGpu = true;
    if (count || gpu.slice || (!product.isEmpty() && node.resource("memory").isEmpty()))
        report->see(0, gpu);
    if (const auto ram = kubeQuantity(node.resource("memory")))
        report->seeRam(*ram);
}

KubeFields kubeFieldsOf(const Json& object)
{
    KubeFields fields;
    if (object.is_object()) {
        for (const auto& [key, value] : object.items())
            fields.insert(QString::fromStdString(key), unquoted(value));
    }
    return fields;
}

bool readKubeJson(const Json& json, Cluster& cluster)
{
    if (!json.contains("items") && !json.contains("metadata"))
        return false;
    const auto add = [&](const Json& item) {
        const Json& name = jsonAt(item, "metadata.name");
        addKubeNode({name.is_string() ? name.get<QString>() : QString(), kubeFieldsOf(jsonAt(item, "metadata.labels")),
                     kubeFieldsOf(jsonAt(item, "status.capacity")), kubeFieldsOf(jsonAt(item, "status.allocatable"))},
                    cluster);
    };
    if (const Json& items = jsonAt(json, "items"); items.is_array())
        std::for_each(items.begin(), items.end(), add);
    else
        add(json);
    return true;
}

// Line by line and not as YAML, because people paste only a part, or what grep has left.
void readKubeLines(const QStringList& lines, Cluster& cluster)
{
    static const QRegularExpression field(
        QStringLiteral(R"re(^(?:- |Labels: )?"?([\w./-]++)"?(?:=|: ?)"?([^"]*+)"?,?$)re"));
    KubeNode node;
    KubeFields* block = nullptr;
    const auto finish = [&] {
        if (!node.labels.isEmpty() || !node.capacity.isEmpty() || !node.allocatable.isEmpty())
            addKubeNode(node, cluster);
        node = {};
        block = nullptr;
    };
    for (const QString& raw : lines) {
        const QString line = raw.simplified();
        if (line.contains(u",kubernetes.io/hostname=")) {
            finish();
            for (const QString& label : line.section(' ', -1).split(','))
                node.labels.insert(label.section('=', 0, 0), label.section('=', 1));
            continue;
        }
        const auto match = field.match(line);
        const QString key = match.captured(1);
        const QString value = match.captured(2);
        if (key == "Name" || (key == "kind" && value == "Node")) {
            finish();
            node.name = key == "Name" ? value : QString();
        } else if (key.compare(u"capacity", Qt::CaseInsensitive) == 0) {
            block = &node.capacity;
        } else if (key.compare(u"allocatable", Qt::CaseInsensitive) == 0) {
            block = &node.allocatable;
        } else if (value.isEmpty() || !value.front().isLetterOrNumber()) {
            block = line.isEmpty() ? block : nullptr;
        } else if (block || key.contains('/')) {
            (block ? *block : node.labels).insert(key, value);
        }
    }
    finish();
}

} // namespace

void readKubernetes(const Output& output, Cluster& cluster)
{
    if (!output.mentions(u"kubernetes.io/") && !output.mentions(u".com/gpu"))
        return;
    if (!output.mentions(u"\"metadata\"") || !readKubeJson(output.jsonObject(), cluster))
        readKubeLines(output.lines, cluster);
}

} // namespace headroom
