#include "core/hardware/gpu.h"

#include "core/base/json.h"
#include "core/base/suggest.h"
#include "core/base/text.h"
#include "core/base/tr.h"

#include <QHash>

namespace headroom {
namespace {

GpuEntry readGpuEntry(const Json& row)
{
    GpuEntry entry;
    entry.gpu = {
        .name = row.at("name").get<QString>(),
        .memory = MiB * row.at("cuda_mib").get<double>(),
        .halfTflops = row.at("half_tflops").get<double>(),
        .tf32Tflops = row.value("tf32_tflops", 0.0),
        .fp32Tflops = row.at("fp32_tflops").get<double>(),
        .bandwidthGbS = row.at("bandwidth_gb_s").get<double>(),
        .computeCapability = row.at("capability").get<double>(),
        .amd = row.value("amd", false),
        .armHost = row.value("arm_host", false),
        .bf16 = row.at("bf16").get<bool>(),
        .pcieGeneration = row.at("pcie").get<int>(),
        .nvlinkGbS = row.value("nvlink_gb_s", 0.0),
        .link = choiceNamed<GpuLink>(row.at("link").get<QString>()).value(),
        .watts = row.value("watts", 0.0),
    };
    entry.aliases = row.value("aliases", QStringList());
    entry.sharedAliases = row.value("shared_aliases", QStringList());
    for (const Json& total : row.at("totals_mib"))
        entry.totals.push_back(MiB * total.get<double>());
    if (row.contains("launch_usd"))
        entry.launchPrice = row.at("launch_usd").get<double>();
    entry.launchYear = row.value("launch_year", QString());
    entry.note = row.value("note", QString());
    entry.indicative = row.value("indicative", false);
    return entry;
}

QString gpuSpelling(const QString& name)
{
    constexpr qsizetype longestName = 200;
    QString key;
    for (const QChar c : QStringView(name).left(longestName)) {
        if (c.isLetterOrNumber())
            key += c.toLower();
    }
    for (const char* brand : {"nvidia", "geforce", "tesla", "amd", "instinct"})
        key.remove(QLatin1String(brand));
    if (key.endsWith(u"gib"))
        key.chop(2);
    else if (key.endsWith(u"gb"))
        key.chop(1);
    return key;
}

const QHash<QString, GpuEntries>& gpusBySpelling()
{
    static const auto index = [] {
        QHash<QString, GpuEntries> spellings;
        for (const GpuEntry& entry : gpuCatalog()) {
            for (const QString& name : QStringList{entry.gpu.name} + entry.aliases + entry.sharedAliases) {
                auto& entries = spellings[gpuSpelling(name)];
                if (entries.empty() || entries.back() != &entry)
                    entries.push_back(&entry);
            }
        }
        return spellings;
    }();
    return index;
}

const GpuEntry* gpuWithCatalogName(const QString& name)
{
    const auto& catalog = gpuCatalog();
    const auto found = std::ranges::find(catalog, name, [](const GpuEntry& e) -> const QString& { return e.gpu.name; });
    return found == catalog.end() ? nullptr : &*found;
}

} // namespace

double GpuEntry::distanceTo(Bytes total) const
{
    double least = 1;
    for (const Bytes known : totals)
        least = std::min(least, std::abs(total / known - 1));
    return least;
}

const std::vector<GpuEntry>& gpuCatalog()
{
    static const auto catalog = [] {
        std::vector<GpuEntry> entries;
        for (const Json& row : jsonResource(":/gpus.json"))
            entries.push_back(readGpuEntry(row));
        return entries;
    }();
    return catalog;
}

GpuEntries gpusNamed(const QString& name)
{
    if (const GpuEntry* exact = gpuWithCatalogName(name))
        return {exact};
    return gpusBySpelling().value(gpuSpelling(name));
}

const GpuEntry* gpuMeant(const QString& name, std::optional<Bytes> total)
{
    if (const GpuEntry* exact = gpuWithCatalogName(name))
        return exact;
    auto likely = gpusNamed(name);
    if (likely.size() > 1 && total)
        std::erase_if(likely, [&](const GpuEntry* entry) { return entry->distanceTo(*total) > reportedTolerance; });
    return likely.size() == 1 ? likely.front() : nullptr;
}

Result<const GpuEntry*> findGpu(const QString& name, std::optional<Bytes> total)
{
    if (const GpuEntry* meant = gpuMeant(name, total))
        return meant;
    QStringList names;
    for (const GpuEntry* entry : gpusNamed(name))
        names << entry->gpu.name;
    if (!names.isEmpty())
        return fail(Tr::tr("%1 can mean several GPUs. Name one of: %2.").arg(quoted(name), names.join(", ")));
    for (const GpuEntry& entry : gpuCatalog())
        names << entry.gpu.name;
    return fail(Tr::tr("no GPU is called %1.").arg(quoted(name)) + didYouMean(name, names) + ' '
                + Tr::tr("See \"headroom catalog gpus\", or define it as an object with memory_gib, half_tflops and "
                         "bandwidth_gb_s."));
}

} // namespace headroom
