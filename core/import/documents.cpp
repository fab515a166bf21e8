#include "core/import/readers.h"
#include "core/plan/planjson.h"
#include "core/plan/settingvalue.h"

namespace headroom {
namespace {

bool isPlanDocument(const Json& document)
{
    const auto isSection = [&](const char* key) { return jsonAt(document, key).is_object(); };
    if (document.contains("headroom") || isSection("hardware") || isSection("workload") || isSection("software"))
        return true;
    // Other programs' configs also have "model" or "training", so every key must be one that a plan has.
    static const QStringList planKeys{"name", "model", "model_id", "strategy", "training", "launch", "$schema"};
    const auto items = document.items();
    return (isSection("strategy") || isSection("training") || jsonAt(document, "model").is_string())
        && std::all_of(items.begin(), items.end(),
                       [](const auto& item) { return planKeys.contains(QString::fromStdString(item.key())); });
}

void readPlan(const Plan& plan, Facts& facts)
{
    facts.hasPlan = true;
    facts.model = plan.model ? plan.model : facts.model;
    for (const Setting& setting : settings())
        facts.plan.put(setting.path, toJson(setting, setting.stated(plan)), Precedence::Plan);
}

// Collects trainer options from nested sections too, because each framework groups them differently.
void collectOptions(const Json& object, Json& options, int depth = 0)
{
    constexpr int deepest = 2;
    for (const auto& [key, value] : object.items()) {
        const bool takesObject =
            key.starts_with("deepspeed") || key.ends_with("fsdp_config") || key == "accelerator_config";
        if (value.is_object() && !takesObject && depth < deepest)
            collectOptions(value, options, depth + 1);
        else if (!value.is_null() && isTrainerOption(QString::fromStdString(key)))
            options[key] = value;
    }
}

// Keeps the options that have no plan key as script flags. A trainer's config keys are also its flag names.
void keepOtherOptions(const Json& document, Facts& facts)
{
    for (const auto& [key, value] : document.items()) {
        const QString name = QString::fromStdString(key);
        if (!asText(value).isEmpty() && !isReplacedByPlan(name) && !facts.arguments.contains("--" + name))
            facts.arguments << "--" + name << asText(value);
    }
}

// Restores the nesting of an accelerate config. A web page drops indentation outside a code fence, which leaves a
// section empty and its keys at the top level.
Json withLostIndentation(const Json& document)
{
    const auto isEmptied = [&](const char* key) { return document.contains(key) && document[key].is_null(); };
    if (!isEmptied("deepspeed_config") && !isEmptied("fsdp_config"))
        return document;
    Json flat = Json::object();
    for (const auto& [key, value] : document.items()) {
        if (!value.is_null() && isAccelerateKey(QString::fromStdString(key)))
            flat[key] = value;
    }
    return nestAccelerateKeys(flat);
}

bool readTrainerDocument(const Json& document, Facts& facts)
{
    Json options = Json::object();
    collectOptions(document, options);
    if (options.size() < 2)
        return false;
    const bool isAdapter = document.contains("peft_type");
    for (const auto& [key, value] : options.items())
        facts.options.put(key, value, Precedence::Config);
    if (document.contains("base_model") && (document.contains("sequence_len") || document.contains("micro_batch_size")))
        facts.framework.offer(Framework::Axolotl, Precedence::Config);
    constexpr std::size_t wholeConfig = 4;
    if (options.size() >= wholeConfig && !isAdapter) {
        facts.hasAllArguments = true;
        keepOtherOptions(document, facts);
    }
    return true;
}

} // namespace

Result<bool> readDocument(const Json& document, const QString& folder, Facts& facts)
{
    if (!document.is_object())
        return false;
    if (isPlanDocument(document)) {
        Findings leftOut;
        return planFromJson(document, folder, &leftOut).map([&](const Plan& plan) {
            readPlan(plan, facts);
            for (const Finding& finding : leftOut)
                facts.note(finding);
            return true;
        });
    }
    facts.noteSecretsIn(QString::fromUtf8(compactJson(document)));
    const bool hasShape =
        document.contains("vocab_size") || document.contains("text_config") || document.contains("architectures");
    if (document.contains("model_type") && hasShape) {
        return modelFromConfig(document).map([&](Model model) {
            if (!facts.model || facts.hasPlan)
                facts.model = std::make_shared<const Model>(std::move(model));
            return true;
        });
    }
    if (isDeepSpeedConfig(document)) {
        readDeepSpeedConfig(document, facts);
        return true;
    }
    if (isAccelerateConfig(document)) {
        const Json config = withLostIndentation(document);
        readAccelerateConfig(config, Precedence::Config, facts);
        // In a paste, a trainer's own YAML may follow without a break.
        Json rest = document;
        for (const auto& item : document.items()) {
            if (isAccelerateKey(QString::fromStdString(item.key())) && item.key() != "gradient_accumulation_steps")
                rest.erase(item.key());
        }
        if (!readTrainerDocument(rest, facts))
            noteUnknownAccelerateKeys(config, facts);
        return true;
    }
    const auto items = document.items();
    const auto isFsdpKey = [](const auto& item) {
        return item.key().ends_with("transformer_layer_cls_to_wrap") || item.key().ends_with("backward_prefetch")
            || item.key().ends_with("cpu_ram_efficient_loading");
    };
    if (!document.contains("fsdp") && std::any_of(items.begin(), items.end(), isFsdpKey)) {
        facts.options.put("fsdp", "full_shard auto_wrap", Precedence::Assumed);
        facts.options.put("fsdp_config", document, Precedence::Observed); // overrides the flag that names this file
        return true;
    }
    return readTrainerDocument(document, facts);
}

} // namespace headroom
