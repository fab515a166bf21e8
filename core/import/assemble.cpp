#include "core/import/assemble.h"

#include "core/base/text.h"
#include "core/base/tr.h"
#include "core/estimate/estimate.h"
#include "core/import/readers.h"
#include "core/model/catalog.h"
#include "core/plan/planjson.h"
#include "core/plan/resolve.h"
#include "core/plan/settingvalue.h"

namespace headroom {
namespace {

constexpr FindingType leftOut{"unusable_value", Severity::Warning, nullptr,
                              QT_TRANSLATE_NOOP("headroom::Tr", "A value is left out of the plan. %1")};
constexpr FindingType noModel{
    "missing_model", Severity::Warning, "model",
    QT_TRANSLATE_NOOP("headroom::Tr", "The text names no model. Choose one, or add its config.json.")};
constexpr FindingType unknownModel{
    "missing_model", Severity::Warning, "model",
    QT_TRANSLATE_NOOP("headroom::Tr", "The catalog has no model called %1. Choose one, or add its config.json.")};
constexpr FindingType noGpu{
    "missing_gpu", Severity::Warning, "hardware.gpu",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "The text names no GPU that the catalog has. Choose one, or add the output of nvidia-smi.")};

void setOrNote(Imported& imported, const std::string& path, const Json& value, Facts& facts)
{
    const auto set = setValue(imported.plan, path, value);
    if (!set)
        facts.note({&leftOut, {set.error().message}});
    if (!set || facts.plan.weight(path) == Weight::Assumed)
        imported.assumed << QString::fromStdString(path == "hardware.gpu.name" ? "hardware.gpu" : path);
}

// What a source adds to one of the free-form objects goes over what a plan has there.
void mergeObject(Statements& plan, const char* path, const Json& keys)
{
    if (keys.empty())
        return;
    Json merged = plan.has(path) ? plan[path] : Json::object();
    merged.update(keys, true);
    plan.put(path, merged, Weight::Observed);
}

void collectFreeKeys(Facts& facts)
{
    mergeObject(facts.plan, "strategy.deepspeed", facts.deepspeed);
    mergeObject(facts.plan, "strategy.fsdp", facts.fsdp);
    mergeObject(facts.plan, "launch.env", facts.environment);
    if (!facts.arguments.isEmpty())
        facts.plan.put("launch.args", facts.arguments, Weight::Argument);
    for (const Json& feature : facts.plan["training.unmodelled"])
        facts.notModelled(asText(feature));
    if (!facts.unmodelled.isEmpty())
        facts.plan.put("training.unmodelled", facts.unmodelled, Weight::Observed);
}

// The settings that decide most of an estimate, where Headroom's own default stands in.
void listOpenKeys(Imported& imported)
{
    const Plan& plan = imported.plan;
    const bool deepspeed = plan.strategy.engine == Engine::DeepSpeed;
    for (const char* path : {"hardware.gpus_per_node", "strategy.zero_stage", "training.method", "training.precision",
                             "training.micro_batch", "training.seq_len", "software.torch", "software.transformers",
                             "software.deepspeed"}) {
        const bool applies = deepspeed
            || (path != std::string_view("strategy.zero_stage") && path != std::string_view("software.deepspeed"));
        if (applies && findSetting(path)->stated(plan).index() == 0)
            imported.assumed << path;
    }
}

// A plan without a model or a GPU is checked with stand-ins, and only the findings that cannot depend on them are kept.
class StandIns {
public:
    explicit StandIns(const Imported& imported)
        : m_hasModel(imported.plan.model != nullptr)
        , m_hasGpu(imported.plan.hardware.gpu.name || imported.plan.hardware.gpu.memory)
        , m_wellKnown(isWellKnown(imported))
    {
    }

    Plan complete(Plan plan) const
    {
        if (!m_hasModel) {
            plan.model = catalogModel("huggyllama/llama-7b");
            plan.training.lora.targets = plan.training.lora.alsoTrain = std::nullopt;
        }
        if (!m_hasGpu)
            plan.hardware.gpu.name = "A100-SXM4-80GB";
        return plan;
    }

    bool holds(const Finding& finding) const
    {
        static const QStringList always{"deprecated_key",
                                        "unknown_key",
                                        "ignored_offload_param",
                                        "not_modelled",
                                        "idle_gpus",
                                        "too_many_processes",
                                        "optimizer_replaced",
                                        "quantised_full_training",
                                        "single_thread_cpu_adam",
                                        "invalid_config",
                                        "nvme_unsupported",
                                        "offload_ratio_unsupported",
                                        "reference_needs_lora",
                                        "newer_version",
                                        "unwrapped_fsdp"};
        static const QStringList ofGpu{"bf16_unsupported", "flash_unsupported", "tf32_unsupported"};
        static const QStringList ofModel{"large_vocabulary",    "unmatched_target",       "sequence_too_long",
                                         "sequence_past_limit", "unsharded_accumulation", "unsharded_load",
                                         "newer_than_software"};
        const QLatin1String id(finding.type->id);
        // Advice on tuning is noise where the batch or the layout is a guess.
        const bool whole = m_hasModel && m_hasGpu && (m_wellKnown || finding.type->severity == Severity::Error);
        return whole || always.contains(id) || (m_hasGpu && ofGpu.contains(id)) || (m_hasModel && ofModel.contains(id));
    }

    bool hasModel() const { return m_hasModel; }
    bool hasGpu() const { return m_hasGpu; }

private:
    bool m_hasModel;
    bool m_hasGpu;
    bool m_wellKnown;
};

// A key that the rules refuse is dropped, with a finding, so that the rest of the plan can be used.
Result<Estimate> estimateWithoutRefused(const StandIns& standIns, Imported& imported, Facts& facts)
{
    constexpr int mostRepairs = 32;
    auto result = estimate(standIns.complete(imported.plan));
    for (int repairs = 0; !result && repairs < mostRepairs; ++repairs) {
        const Error error = result.error();
        if (error.key.isEmpty() || error.key == "hardware.gpu"
            || !setValue(imported.plan, error.key.toStdString(), nullptr))
            break;
        facts.note({&leftOut, {error.message}});
        imported.assumed << error.key;
        result = estimate(standIns.complete(imported.plan));
    }
    return result;
}

Result<void> addFindings(Imported& imported, Facts& facts, bool amended)
{
    const StandIns standIns(imported);
    if (!standIns.hasModel())
        facts.note(facts.modelName.value ? Finding{&unknownModel, {quoted(*facts.modelName.value)}}
                                         : Finding{&noModel});
    if (!standIns.hasGpu())
        facts.note({&noGpu});
    const auto result =
        amended ? estimateWithoutRefused(standIns, imported, facts) : estimate(standIns.complete(imported.plan));
    if (!result)
        return fail(result.error());
    for (const Finding& finding : result->findings) {
        // A guess cannot be blamed on the user.
        const bool ofGuess = finding.type->key && imported.assumed.contains(QLatin1String(finding.type->key))
            && (finding.type->severity != Severity::Warning
                || finding.type->id == std::string_view("newer_than_software"));
        if (standIns.holds(finding) && !ofGuess)
            facts.note(finding);
    }
    imported.findings = facts.findings;
    return {};
}

} // namespace

bool isWellKnown(const Imported& imported)
{
    static const QStringList decisive{"hardware.gpus_per_node", "strategy.zero_stage", "training.micro_batch",
                                      "training.seq_len"};
    return std::ranges::none_of(decisive, [&](const QString& key) { return imported.assumed.contains(key); });
}

void borrowMissing(const Plan& lender, Imported& imported)
{
    Plan& plan = imported.plan;
    if (!plan.model && lender.model) {
        plan.model = lender.model;
        imported.assumed << "model";
    }
    if (plan.hardware.gpu.name || plan.hardware.gpu.memory)
        return;
    for (const Setting& setting : settings()) {
        const bool counts = setting.path == "hardware.gpus_installed";
        if (setting.path.starts_with("hardware.") && !counts && setting.stated(plan).index() == 0
            && setting.stated(lender).index() != 0) {
            setting.assign(plan, setting.stated(lender));
            imported.assumed << setting.key().remove(".name");
        }
    }
}

Result<Imported> assemblePlan(Facts& facts, const ImportOptions& options)
{
    applyTrainerOptions(facts);
    chooseModel(facts);
    chooseGpus(facts);
    const bool amended =
        !facts.hasPlan || facts.hasAllArguments || facts.hasDeepSpeedConfig || facts.hasAccelerateConfig;
    if (amended)
        fillFrameworkDefaults(facts);
    collectFreeKeys(facts);

    Imported imported;
    imported.plan.model = facts.model;
    if (facts.modelIsAssumed)
        imported.assumed << "model";
    for (const auto& [path, clue] : facts.plan.all())
        setOrNote(imported, path, *clue.value, facts);
    borrowMissing(options.lender, imported);
    for (const QString& assignment : options.assignments) {
        if (const auto set = setFromText(imported.plan, assignment); !set)
            return failIn("--set", set.error());
        const QString key = assignment.section('=', 0, 0).trimmed();
        imported.assumed.removeIf([&](const QString& path) { return path == key || path.startsWith(key + '.'); });
    }
    if (amended)
        listOpenKeys(imported);

    return addFindings(imported, facts, amended).map([&] {
        imported.assumed.removeDuplicates();
        return imported;
    });
}

} // namespace headroom
