#include "core/frameworks/needs.h"
#include "core/frameworks/releases.h"
#include "core/import/readers.h"
#include "core/model/family.h"
#include "core/step/objective.h"

namespace headroom {
namespace {

class DefaultFiller {
public:
    explicit DefaultFiller(Facts& facts)
        : m_facts(facts)
        , m_plan(facts.plan)
        , m_framework(facts.framework.value.value_or(Framework::Trainer))
    {
    }

    void fill()
    {
        // Other scripts borrow the Trainer's names for a few flags, and have defaults of their own.
        const auto given = [&](const char* name) { return m_facts.options.has(name); };
        const bool usesTrainer = m_facts.framework.value
            || std::ranges::any_of(std::array{"per_device_train_batch_size", "num_train_epochs", "max_steps",
                                              "save_steps", "bf16", "fp16"},
                                   given);
        m_facts.hasAllArguments = m_facts.hasAllArguments && usesTrainer;
        fillVersions();
        fillPrecision();
        fillLoss();
        if (m_facts.hasAllArguments) {
            fillTrainer();
            fillWeights();
            fillSaving();
        }
        if (m_plan["strategy.engine"] == "deepspeed")
            fillDeepSpeed();
        else if (m_plan["strategy.engine"] == "fsdp" || m_plan["strategy.engine"] == "fsdp2")
            fillFsdp();
    }

private:
    bool isLora() const { return m_plan["training.method"] == "lora"; }
    bool isQuantized() const { return m_plan["training.weights"] == "nf4" || m_plan["training.weights"] == "int8"; }
    bool isZero3() const { return m_plan["strategy.zero_stage"] == 3; }

    // A log's date, or a spelling that has since changed, says which releases were current.
    void fillVersions()
    {
        StatedVersions stated;
        bool anyStated = false;
        for (const Package package : allPackages) {
            stated[package] = parseVersion(asText(m_plan[std::string("software.") + nameOf(package)]));
            anyStated = anyStated || stated[package];
        }
        m_software = completeVersions(stated);
        if (!m_facts.month || anyStated)
            return;
        const Versions dated = versionsIn(*m_facts.month);
        if (m_facts.model && dated.transformers < m_facts.model->shape.family->since)
            return;
        m_software = dated;
        m_plan.assume("software.torch", toString(dated.torch));
        m_plan.assume("software.transformers", toString(dated.transformers));
        if (m_plan["strategy.engine"] == "deepspeed")
            m_plan.assume("software.deepspeed", toString(dated.deepspeed));
    }

    // Only recent releases of TRL fuse a trainer's loss. Whole logits are the safe guess for an unknown one.
    void fillLoss()
    {
        const auto objective = choiceNamed<Objective>(asText(m_plan["training.objective"]));
        const TrlTrainer* trainer = objective ? definitionOf(*objective).trainer : nullptr;
        if (trainer && trainer->fusesLoss && !m_plan.has("software.trl") && !m_facts.hasPlan)
            m_plan.assume("training.loss", "standard");
    }

    void fillPrecision()
    {
        if (m_plan.isStated("training.precision"))
            return;
        Json weights = m_plan["training.weights"];
        for (const char* name : {"dtype", "torch_dtype", "bnb_4bit_compute_dtype"})
            weights = isQuantized() && m_facts.options.has(name) ? asFloatType(m_facts.options[name]) : weights;
        const bool choosesItself = m_facts.options["bf16"] == "auto" || m_framework == Framework::Swift
            || m_framework == Framework::Axolotl
            || (m_framework == Framework::Trl && !m_facts.options.has("bf16") && m_software.has(trl::bf16ByDefault));
        // A config that was not given may still turn mixed precision on.
        const bool configIsMissing = (m_plan["strategy.engine"] == "deepspeed" && !m_facts.hasDeepSpeedConfig)
            || (m_plan["software.launcher"] == "accelerate" && !m_facts.hasAccelerateConfig);
        const bool off = (m_facts.hasAllArguments && !choosesItself && !configIsMissing)
            || m_facts.options["mixed_precision"] == "no";
        if (weights == "bf16" || weights == "fp16") {
            m_plan.put("training.precision", weights, Precedence::Implied);
            if (off)
                m_plan.assume("training.autocast", false);
        } else if (off && m_facts.hasAllArguments) {
            m_plan.assume("training.precision", "fp32");
        }
    }

    void fillTrainer()
    {
        const bool factory = m_framework == Framework::LlamaFactory;
        const bool swift = m_framework == Framework::Swift;
        const bool trl = m_framework == Framework::Trl;
        const bool axolotl = m_framework == Framework::Axolotl;
        m_plan.assume("training.micro_batch", swift || axolotl ? 1 : 8);
        if (factory || swift)
            m_plan.assume("training.method", "lora");
        if (factory || swift || (trl && m_software.has(trl::checkpointsByDefault)))
            m_plan.assume("training.checkpointing", "full");
        if (trl || axolotl || (factory && m_software.has(transformers::shortLlamaFactoryCutoff)))
            m_plan.assume("training.seq_len", axolotl ? 512 : 1024);
        if (isLora() && (factory || swift))
            m_plan.assume("training.lora.targets", "all-linear");
        if (isLora() && (swift || trl))
            m_plan.assume("training.lora.dropout", 0.05);
        if (isLora() && trl)
            m_plan.assume("training.lora.rank", 16);
        if (m_plan["training.weights"] == "nf4" && (factory || swift || axolotl))
            m_plan.assume("training.double_quant", true);
        if (isQuantized() && axolotl)
            m_plan.assume("training.kbit_upcast", true);
        if (m_plan["training.micro_batch"] > 1)
            m_plan.assume("training.padded", true);

        // transformers TrainingArguments.optim, and PretrainedConfig.use_cache
        const bool configNamesOptimizer = !jsonAt(m_facts.deepspeed, "optimizer.type").is_null();
        if (m_software.has(transformers::loopAdamByDefault) && !configNamesOptimizer)
            m_plan.assume("training.optimizer", "adamw_loop");
        else if (!m_software.has(transformers::mayDefaultToFusedAdam) && m_software.has(torch::fusedAdamByDefault)
                 && !configNamesOptimizer)
            m_plan.assume("training.optimizer", "adamw");
        const bool checkpoints = m_plan.has("training.checkpointing") && m_plan["training.checkpointing"] != "none";
        if (m_framework == Framework::Trainer && m_software.has(transformers::leavesCacheOn) && !checkpoints)
            m_plan.assume("training.use_cache", true);
    }

    void fillWeights()
    {
        // LLaMA-Factory casts what it trains to fp32.
        const bool loadsFp32 = m_framework == Framework::LlamaFactory
            ? !isLora() && !isZero3()
            : (m_framework == Framework::Trainer || m_framework == Framework::Trl)
                && m_software.has(transformers::loadsFp32ByDefault);
        if (loadsFp32)
            m_plan.assume("training.weights", "fp32");

        const Json weights = m_plan["training.weights"];
        if (isLora() && !m_software.has(peft::fp32Adapters) && weights == "bf16"
            && m_framework != Framework::LlamaFactory)
            m_plan.assume("training.lora.dtype", weights);
    }

    // TrainingArguments saves every 500 steps, and keeps them all. Axolotl saves after each epoch.
    void fillSaving()
    {
        const QString strategy = asWord(m_facts.options["save_strategy"]);
        const bool bySteps = strategy == "steps" || (strategy.isEmpty() && m_framework != Framework::Axolotl);
        const Json interval = asNumber(m_facts.options["save_steps"]);
        if (interval > 0 && interval < 1) // a fraction of the run: no plan key holds that, so it stays a flag
            m_facts.arguments << "--save_steps" << asText(interval);
        else if (bySteps)
            m_plan.assume("workload.save_every_steps", 500);
    }

    void fillDeepSpeed()
    {
        // The config's optimizer is the one that runs.
        const QString named = asWord(jsonAt(m_facts.deepspeed, "optimizer.type"));
        if (!named.isEmpty()
            && !asText(m_plan["training.optimizer"]).startsWith(named.startsWith("adam") ? "adamw" : named))
            m_plan.remove("training.optimizer");
        if (!named.isEmpty() && m_plan["training.optimizer"] == "adamw_8bit")
            m_plan.remove("training.optimizer");
        const auto offloads = [&](const char* path) { return m_plan.has(path) && m_plan[path] != "none"; };
        if ((offloads("strategy.offload_optimizer") || offloads("strategy.offload_param"))
            && m_software.has(deepspeed::pinsByDefault))
            m_plan.assume("strategy.pin_memory", true);
        if (!isZero3())
            return;
        m_plan.put("strategy.sharded_load", m_facts.options["zero3_init_flag"], Precedence::Config);
        const Json& zero = jsonAt(m_facts.deepspeed, "zero_optimization");
        if (m_facts.hasDeepSpeedConfig && !zero.contains("stage3_gather_16bit_weights_on_model_save")
            && !zero.contains("gather_16bit_weights_on_model_save"))
            m_plan.assume("strategy.deepspeed.zero_optimization.stage3_gather_16bit_weights_on_model_save", false);
    }

    void fillFsdp()
    {
        const bool throughAccelerate = m_facts.options.has("accelerate_fsdp");
        if (!throughAccelerate && !m_facts.options.has("fsdp"))
            return;
        // accelerate's launcher turns rank-0 loading on, and the Trainer's own flags leave it off.
        if (!throughAccelerate)
            m_plan.assume("strategy.sharded_load", false);
        if (m_plan["strategy.engine"] == "fsdp2")
            return;
        if (!m_facts.fsdp.contains("fsdp_backward_prefetch") && !m_facts.fsdp.contains("fsdp_backward_prefetch_policy"))
            m_plan.assume("strategy.fsdp.fsdp_backward_prefetch", "NO_PREFETCH");
        if (throughAccelerate && !m_facts.fsdp.contains("fsdp_state_dict_type"))
            m_plan.assume("strategy.fsdp.fsdp_state_dict_type", "SHARDED_STATE_DICT");
    }

    Facts& m_facts;
    Statements& m_plan;
    Framework m_framework;
    Versions m_software;
};

} // namespace

void fillFrameworkDefaults(Facts& facts)
{
    // accelerate passes its thread count on except under DeepSpeed.
    if (facts.plan["strategy.engine"] != "deepspeed")
        facts.plan.put("software.omp_threads", facts.options["num_cpu_threads_per_process"], Precedence::Config);
    // The Trainer's --max_steps overrides the epochs.
    if (facts.plan.has("workload.steps") && facts.plan.precedence("workload.steps") != Precedence::Plan) {
        facts.plan.remove("workload.epochs");
        facts.plan.remove("workload.samples");
    }
    DefaultFiller(facts).fill();
}

} // namespace headroom
