#pragma once

#include "core/base/json.h"
#include "core/base/secrets.h"
#include "core/plan/finding.h"
#include "core/plan/plan.h"

#include <QMap>
#include <QSet>

#include <map>

namespace headroom {

// How far a statement is trusted. Of two that disagree the heavier wins, and of two equals the later.
enum class Precedence {
    Assumed, // a default, or a guess from a file's name
    Phrase, // prose
    Implied, // follows from something else that is stated
    Code, // keyword arguments, and settings that a log repeats
    Plan, // a Headroom plan that the other sources amend
    Config,
    Argument,
    Observed, // what the run itself counted
};

template <class T>
struct Ranked {
    std::optional<T> value;
    Precedence precedence = Precedence::Assumed;

    void offer(T offered, Precedence offeredPrecedence)
    {
        if (value && offeredPrecedence < precedence)
            return;
        value.emplace(std::move(offered));
        precedence = offeredPrecedence;
    }
};

// The heaviest statement for each key.
class Statements {
public:
    // Null states nothing.
    void put(std::string_view key, const Json& value, Precedence precedence);
    // Only where nothing is stated.
    void assume(std::string_view key, const Json& value);
    void remove(std::string_view key);

    const Json& operator[](std::string_view key) const;
    bool has(std::string_view key) const { return !(*this)[key].is_null(); }
    bool isStated(std::string_view key) const { return precedence(key) > Precedence::Assumed; }
    Precedence precedence(std::string_view key) const;
    const auto& all() const { return m_ranked; }

private:
    std::map<std::string, Ranked<Json>, std::less<>> m_ranked;
};

// The program whose defaults fill the gaps.
enum class Framework { Unknown, Trainer, Trl, LlamaFactory, Axolotl, Swift };

struct GpuMention {
    QString name;
    std::optional<Count> count;
    std::optional<Bytes> memory;
};

// All that the readers have found, before it becomes a plan.
struct Facts {
    Statements plan; // by key path
    Statements options; // a trainer's, from flags, YAML, JSON or Python, by name with underscores
    Json deepspeed = Json::object(); // the keys that no plan key stands for
    Json fsdp;
    Json environment;
    QStringList arguments; // the script's other flags
    QStringList unmodelled;
    QSet<QString> unresolved; // options whose values are shell variables that the text does not set
    Findings findings;
    QMap<QString, QString> variables; // the shell's, with their values: a plan must not keep those that are secrets
    QStringList secretVariables; // exported, and so to be set at launch
    std::vector<Secret> secrets; // found in a source, whether or not the plan has a place for them

    ModelPtr model; // from a plan or a config.json
    Ranked<QString> modelName;
    QString text; // of all sources that are not one document, made plain
    QString prose; // the user's own words in them
    std::vector<Count> parameterCounts; // each is some reading of the base model's size, the surest first
    std::optional<Count> trainableParameters;

    std::vector<GpuMention> gpus; // the surest first
    std::optional<Bytes> gpuMemory; // from an out-of-memory message
    Ranked<Count> processes; // over all nodes
    std::optional<Count> visibleGpus;
    std::optional<Count> installedGpus;
    std::optional<Count> globalBatch; // a ds_config's train_batch_size
    std::optional<int> month; // yymm, when the software was current
    Ranked<Framework> framework;
    bool modelIsAssumed = false;
    bool hasPlan = false;
    bool hasDeepSpeedConfig = false;
    bool hasAccelerateConfig = false;
    bool hasAllArguments = false; // a whole command or config of a trainer, so that what it leaves out is a default

    void note(const Finding& finding); // once
    void noteSecretsIn(const QString& source);
    QStringList secretValues() const;
    void notModelled(const QString& feature);
    // A value that the frameworks could not use either; it is left out.
    void noteUnusable(const QString& name, const Json& value);
    // The value at a config's key, converted. Null for what is absent or "auto", and with a finding for what is
    // unusable.
    Json usable(const Json& config, const std::string& key, Json (*convert)(const Json&));
    void notLaterThan(int latestMonth) { month = std::min(month.value_or(latestMonth), latestMonth); }
};

// Values as people and programs write them: 8, "8", 8.0; true, "True", "yes", 1. Null where it is none of these.
Json asNumber(const Json& value);
Json asFlag(const Json& value);
// Lower case, without "torch."; empty for what is not a scalar.
QString asWord(const Json& value);
QString asText(const Json& value);
Json asName(const Json& value); // asWord(), for Facts::usable()
// "fp32", "fp16" or "bf16" from any spelling of them.
Json asFloatType(const Json& value);

} // namespace headroom
