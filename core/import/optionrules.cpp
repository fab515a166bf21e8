#include "core/import/optionrules.h"

#include "core/import/plaintext.h"
#include "core/import/readers.h"

namespace headroom {
namespace {

// -1 and 0 mean "not set" to trainers.
void countRule(const GivenOption& option, const char* path)
{
    if (const Json number = asNumber(option.scalar()); number.is_null() || number > 0)
        option.set(path, number);
}

// A fraction is a share of the run.
void stepsRule(const GivenOption& option, const char* path)
{
    if (const Json number = asNumber(option.scalar()); number.is_null() || number >= 1)
        option.set(path, number);
}

void groupRule(const GivenOption& option, const char* path)
{
    if (const Json number = asNumber(option.scalar()); number.is_null() || number > 1)
        option.set(path, number);
}

void numberRule(const GivenOption& option, const char* path)
{
    option.set(path, asNumber(option.scalar()));
}

// With warmup_steps at 0, the Trainer uses warmup_ratio.
void warmupStepsRule(const GivenOption& option, const char* path)
{
    if (asNumber(option.scalar()) != 0 || !option.facts.plan.has(path))
        numberRule(option, path);
}

// A schedule that only the user's script knows stays in its arguments.
void scheduleRule(const GivenOption& option, const char* path)
{
    if (choiceNamed<Schedule>(option.word()))
        option.set(path, option.word());
}

void switchRule(const GivenOption& option, const char* path)
{
    option.set(path, option.isOn());
}

void modulesRule(const GivenOption& option, const char* path)
{
    QStringList names = option.list();
    static const QStringList everyLinear{"all", "all-linear", "all_linear"};
    if (names.size() == 1 && everyLinear.contains(names.front().toLower()))
        names = QStringList{allLinear};
    if (!names.isEmpty() && option.value != true && names != QStringList{"DEFAULT"})
        option.set(path, names);
}

void modelRule(const GivenOption& option, const char* /*path*/)
{
    if (option.scalar().is_string() && !option.word().isEmpty())
        option.facts.modelName.offer(asText(option.scalar()), option.precedence);
}

void unmodelledRule(const GivenOption& option, const char* feature)
{
    if (option.isOn())
        option.facts.notModelled(feature);
}

// `assignment` is "key.path=choice".
void choiceRule(const GivenOption& option, const char* assignment)
{
    const std::string_view text(assignment);
    if (option.isOn())
        option.set(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
}

void precisionSwitchRule(const GivenOption& option, const char* type)
{
    if (option.word() != "auto" && option.isOn())
        option.set("training.precision", type);
}

void precisionRule(const GivenOption& option, const char* path)
{
    if (option.word() == "fp8")
        option.facts.notModelled("fp8");
    else if (option.isOn())
        option.set(path, asFloatType(option.word().section('-', 0, 0)));
}

void loadTypeRule(const GivenOption& option, const char* path)
{
    if (option.word() != "auto")
        option.set(path, asFloatType(option.scalar()));
}

void pureRule(const GivenOption& option, const char* /*path*/)
{
    if (!option.isOn())
        return;
    option.set("training.precision", "bf16");
    option.set("training.weights", "bf16");
    option.set("training.autocast", false);
}

void methodRule(const GivenOption& option, const char* path)
{
    const QString word = option.word();
    const bool adapts = word.contains("lora") || word == "dora" || word == "unsloth" || asFlag(option.scalar()) == true;
    const bool full = word == "full" || word == "ft" || !option.isOn();
    option.set(path, adapts ? "lora" : "full");
    if (word == "qlora")
        option.facts.plan.put("training.weights", "nf4", Precedence::Observed);
    else if (!full && word != "lora" && asFlag(option.scalar()) != true)
        option.facts.notModelled(option.name + ' ' + word.left(40));
}

// Quantising wins over the type that the other weights are loaded in.
void quantizedRule(const GivenOption& option, const char* type)
{
    if (option.isOn())
        option.facts.plan.put("training.weights", type, Precedence::Observed);
}

void bitsRule(const GivenOption& option, const char* /*path*/)
{
    const QString word = option.word();
    if (word.contains('4') || word.contains('8') || option.value == true)
        quantizedRule(option, word.contains('4') ? "nf4" : "int8");
    else if (option.isOn() && word != "16" && word != "32")
        option.facts.notModelled(option.name + ' ' + word.left(40));
}

void quantizerRule(const GivenOption& option, const char* /*path*/)
{
    if (option.isOn() && option.word() != "bnb" && option.word() != "bitsandbytes")
        option.facts.notModelled(option.word().left(40).toUpper());
}

void objectiveRule(const GivenOption& option, const char* path)
{
    static const QStringList nextToken{"sft", "pt", "pretrain", "pre"};
    static const QStringList others{"rm", "reward", "ppo", "kto", "simpo", "cpo", "grpo", "rloo", "gkd"};
    const QString word = option.word();
    if (nextToken.contains(word))
        option.set(path, "sft");
    else if (word == "ipo") // one of DPOTrainer's losses
        option.set(path, "dpo");
    else if (choiceNamed<Objective>(word))
        option.set(path, word);
    else if (others.contains(word))
        option.set(path, "other");
}

// LLaMA-Factory's ORPO and SimPO are its DPO stage without a reference model.
void preferenceLossRule(const GivenOption& option, const char* path)
{
    if (option.word() == "orpo" || option.word() == "simpo")
        option.set(path, "other");
}

void optimizerRule(const GivenOption& option, const char* path)
{
    static const std::pair<QRegularExpression, const char*> kinds[] = {
        {textPattern(R"(\Apaged_adamw?_8bit\z)"), "paged_adamw_8bit"},
        {textPattern(R"(\Apaged_adamw?(_32bit)?\z)"), "paged_adamw"},
        {textPattern(R"(\Aadamw?(_bnb|_torch)?_?8bit\z)"), "adamw_8bit"},
        {textPattern(R"(\A(adamw?_(torch_|apex_)?fused|fused_?adam)\z)"), "adamw_fused"},
        {textPattern(R"(\Aadamw_hf\z)"), "adamw_loop"},
        {textPattern(R"(\Aadamw?(_torch)?\z)"), "adamw"},
        {textPattern(R"(\Aadafactor\z)"), "adafactor"},
        {textPattern(R"(\Asgd\z)"), "sgd"},
        {textPattern(R"(\Alion(_32bit)?\z)"), "lion"},
    };
    for (const auto& [pattern, name] : kinds) {
        if (option.word().contains(pattern)) {
            option.set(path, name);
            return;
        }
    }
    if (option.scalar().is_string())
        option.facts.notModelled(option.name + ' ' + option.word().left(40));
}

void attentionRule(const GivenOption& option, const char* path)
{
    const QString word = option.word();
    if (word.contains("flash") || word == "fa2" || word == "fa3" || asFlag(option.scalar()) == true)
        option.set(path, "flash");
    else if (word == "sdpa" || word == "eager" || word == "disabled")
        option.set(path, word == "sdpa" ? "sdpa" : "eager");
    else if (word.contains("xformers"))
        option.set(path, "efficient");
    else if (word != "auto" && option.isOn())
        option.facts.notModelled(word.left(40));
}

void checkpointingRule(const GivenOption& option, const char* path)
{
    const bool offloads = option.word().startsWith("offload") || option.word() == "unsloth";
    option.set(path, offloads ? "offload" : option.isOn() ? "full" : "none");
}

void checkpointingArgumentsRule(const GivenOption& option, const char* path)
{
    const Json arguments = option.object();
    if (asFlag(jsonAt(arguments, "offload")) == true)
        option.set(path, "offload");
    else if (asNumber(jsonAt(arguments, "every_n_layers")) > 1)
        option.facts.notModelled("every_n_layers");
}

void ligerRule(const GivenOption& option, const char* path)
{
    option.set(path, option.isOn());
    if (option.isOn())
        option.facts.plan.put("training.loss", "fused", Precedence::Implied);
}

void ligerPartsRule(const GivenOption& option, const char* /*path*/)
{
    const Json parts = option.object();
    if (jsonAt(parts, "fused_linear_cross_entropy") == false)
        option.set("training.loss", "standard");
    if (jsonAt(parts, "rms_norm") == false)
        option.set("training.liger", false);
}

void momentumRule(const GivenOption& option, const char* path)
{
    if (option.facts.plan[path] == "sgd" && option.word().contains("momentum"))
        option.set(path, "sgd_momentum");
}

void lossTypeRule(const GivenOption& option, const char* path)
{
    if (option.word().startsWith("chunked"))
        option.set(path, "chunked");
}

void packingRule(const GivenOption& option, const char* path)
{
    if (option.isOn())
        option.set(path, false);
}

void expertsRule(const GivenOption& option, const char* path)
{
    option.set(path, option.word() == "eager" ? "eager" : "grouped");
}

// The Trainer saves once more at the end, so "no" still leaves the weights.
void saveRule(const GivenOption& option, const char* path)
{
    if (!option.isOn())
        option.set(path, "weights");
}

void acceleratorRule(const GivenOption& option, const char* path)
{
    const Json config = option.object();
    option.facts.plan.put(path, asFlag(jsonAt(config, "gradient_accumulation_kwargs.sync_each_batch")),
                          option.precedence);
}

void zeroStageRule(const GivenOption& option, const char* path)
{
    option.set("strategy.engine", "deepspeed");
    numberRule(option, path);
}

void frameworkMarkRule(const GivenOption& option, const char* /*path*/)
{
    const Framework framework = option.name == "finetuning_type" || option.name == "cutoff_len"
        ? Framework::LlamaFactory
        : option.name.endsWith("_type") ? Framework::Swift
                                        : Framework::Trl;
    // alpaca-lora has a cutoff_len too.
    if (option.name != "cutoff_len" || option.facts.options.has("stage"))
        option.facts.framework.offer(framework, Precedence::Implied);
}

constexpr OptionRule rules[] = {
    {"finetuning_type cutoff_len train_type sft_type tuner_type trl_config", nullptr, frameworkMarkRule},
    {"model model_id model_name model_path input_model pretrain ckpt_dir llm_path base_model base_model_name_or_path "
     "model_id_or_path pretrained_model_name_or_path model_name_or_path",
     nullptr, modelRule},
    {"batch_size_training batch_size_per_gpu train_micro_batch_size_per_gpu per_gpu_train_batch_size "
     "micro_train_batch_size micro_batch_size per_device_train_batch_size",
     "training.micro_batch", countRule},
    {"grad_accum accumulate_grad_batches accumulation_steps gradient_accumulation gradient_accumulation_steps",
     "training.grad_accum", countRule},
    {"max_len max_length seq_len seq_length context_length max_position_length model_max_length block_size max_seq_len "
     "max_seq_length sequence_len cutoff_len",
     "training.seq_len", countRule},
    {"epochs max_epochs num_epochs num_train_epochs", "workload.epochs", countRule},
    {"max_train_steps max_steps", "workload.steps", countRule},
    {"learning_rate", "training.learning_rate", numberRule},
    {"warmup_ratio", "training.warmup", numberRule},
    {"warmup_steps", "training.warmup", warmupStepsRule},
    {"lr_scheduler lr_scheduler_type", "training.schedule", scheduleRule},
    {"val_batch_size eval_batch_size per_device_eval_batch_size", "workload.eval_batch", countRule},
    {"save_steps", "workload.save_every_steps", stepsRule},
    {"save_total_limit", "workload.keep_checkpoints", countRule},
    {"save_only_model", "workload.save=weights", choiceRule},
    {"save_strategy", "workload.save", saveRule},
    {"dataloader_num_workers", "workload.loader_workers", numberRule},

    {"precision mixed_precision", "training.precision", precisionRule},
    {"float16 use_fp16 fp16", "fp16", precisionSwitchRule},
    {"bfloat16 use_bf16 bf16", "bf16", precisionSwitchRule},
    {"dtype model_dtype torch_dtype", "training.weights", loadTypeRule},
    {"bnb_4bit_compute_dtype", nullptr, nullptr},
    {"pure_bf16", nullptr, pureRule},
    {"tf32", "training.tf32", switchRule},
    {"load_in_8bit use_int8 int8", "int8", quantizedRule},
    {"load_in_4bit use_4bit use_4bit_quantization", "nf4", quantizedRule},
    {"bits quantization quant_bits quantization_bit", nullptr, bitsRule},
    {"quant_method quantization_method", nullptr, quantizerRule},
    {"double_quant double_quantization use_nested_quant use_bnb_nested_quant bnb_4bit_use_double_quant",
     "training.double_quant", switchRule},
    {"upcast_layernorm", "training.kbit_upcast", switchRule},

    {"use_peft use_lora use_peft_lora lora_enable peft_type peft_method adapter train_mode sft_type train_type "
     "tuner_type finetuning_type",
     "training.method", methodRule},
    {"use_qlora q_lora qlora", "training.method=lora", choiceRule},
    {"use_qlora q_lora qlora", "nf4", quantizedRule},
    {"r lora_dim lora_r lora_rank", "training.lora.rank", countRule},
    {"lora_alpha", "training.lora.alpha", countRule},
    {"lora_dropout_p lora_dropout", "training.lora.dropout", numberRule},
    {"target_modules lora_trainable lora_target_modules lora_target", "training.lora.targets", modulesRule},
    {"lora_target_linear", "training.lora.targets=all-linear", choiceRule},
    {"modules_to_save lora_modules_to_save additional_target", "training.lora.also_train", modulesRule},
    {"lora_dtype", "training.lora.dtype", loadTypeRule},
    {"stage rl rlhf_type", "training.objective", objectiveRule},
    {"pref_loss", "training.objective", preferenceLossRule},
    {"precompute_ref_log_probs", "training.reference=precomputed", choiceRule},
    {"force_use_ref_model ref_model", "training.reference=copy", choiceRule},

    {"optimizer optim", "training.optimizer", optimizerRule},
    {"optim_args", "training.optimizer", momentumRule},
    {"adafactor", "training.optimizer=adafactor", choiceRule},
    {"use_gradient_checkpointing grad_checkpoint gradient_checkpointing", "training.checkpointing", checkpointingRule},
    {"enable_activation_checkpointing activation_checkpointing", "training.checkpointing=full", choiceRule},
    {"activation_offloading use_unsloth_gc", "training.checkpointing=offload", choiceRule},
    {"gradient_checkpointing_kwargs activation_checkpointing_kwargs", "training.checkpointing",
     checkpointingArgumentsRule},
    {"sdp_attention", "training.attention=sdpa", choiceRule},
    {"xformers_attention", "training.attention=efficient", choiceRule},
    {"use_flash_attn use_flash_attention use_flash_attention_2 flash_attention flash_attn attn_impl "
     "attn_implementation",
     "training.attention", attentionRule},
    {"use_liger liger_rms_norm enable_liger_kernel use_liger_kernel", "training.liger", ligerRule},
    {"liger_kernel_config", nullptr, ligerPartsRule},
    {"chunked_cross_entropy", "training.loss=chunked", choiceRule},
    {"loss_type", "training.loss", lossTypeRule},
    {"cut_cross_entropy liger_fused_linear_cross_entropy", "training.loss=fused", choiceRule},
    {"packing neat_packing sample_packing padding_free", "training.padded", packingRule},
    {"experts_implementation", "training.experts", expertsRule},
    {"torch_compile", "training.compile", switchRule},
    {"use_cache", "training.use_cache", switchRule},
    {"accelerator_config", "strategy.sync_each_batch", acceleratorRule},

    {"zero_stage", "strategy.zero_stage", zeroStageRule},
    {"offload adam_offload", "strategy.offload_optimizer=cpu", choiceRule},
    {"ring_attn_size sp_size cp_size context_parallel_size sequence_parallel_degree sequence_parallel_size",
     "strategy.sequence_parallel", groupRule},
    {"tp_size ds_tensor_parallel_size deepspeed_autotp_size tensor_model_parallel_size tensor_parallel_size",
     "strategy.tensor_parallel", groupRule},
    {"ep_size expert_model_parallel_size expert_parallel_size", "strategy.expert_parallel", groupRule},
    {"pp_size pipe_parallel_size pipeline_model_parallel_size pipeline_parallel_size", "strategy.pipeline_parallel",
     groupRule},

    {"use_unsloth unsloth_lora_mlp unsloth_lora_qkv", "Unsloth", unmodelledRule},
    {"gptq use_gptq", "GPTQ", unmodelledRule},
    {"use_dora peft_use_dora", "DoRA", unmodelledRule},
    {"use_galore", "GaLore", unmodelledRule},
    {"use_apollo", "APOLLO", unmodelledRule},
    {"use_badam", "BAdam", unmodelledRule},
    {"use_adam_mini", "Adam-mini", unmodelledRule},
    {"use_muon", "Muon", unmodelledRule},
    {"use_lisa lisa_activated_layers lisa_n_layers", "LISA", unmodelledRule},
    {"use_llama_pro", "LLaMA Pro", unmodelledRule},
    {"use_vllm", "vLLM", unmodelledRule},
    {"fp8", "fp8", unmodelledRule},
    {"shift_attn s2_attention", "S2-Attn", unmodelledRule},
    {"predict_with_generate", "predict_with_generate", unmodelledRule},
    {"vision_tower", "vision_tower", unmodelledRule},
    {"pre_seq_len", "P-tuning", unmodelledRule},
    {"unfrozen_parameters", "unfrozen_parameters", unmodelledRule},

    {"deepspeed deepspeed_config ds_config fsdp enable_fsdp fsdp_config fsdp_version "
     "fsdp_transformer_layer_cls_to_wrap "
     "fsdp_min_num_params evaluation_strategy eval_strategy batch_size train_batch_size global_batch_size "
     "disable_gradient_checkpointing "
     "do_eval val_size val_set_size eval_steps max_source_length max_target_length source_max_len target_max_len "
     "device_map",
     nullptr, nullptr},
};

} // namespace

QStringList GivenOption::list() const
{
    static const QRegularExpression separators(R"([\s,'"\[\]]+)");
    QStringList words;
    for (const Json& item : value.is_array() ? value : Json::array({value}))
        words << asText(item).split(separators, Qt::SkipEmptyParts);
    return words;
}

Json GivenOption::object() const
{
    Json parsed = value.is_object() ? value : parseLiteral(asText(scalar())).value_or(Json());
    return parsed.is_object() ? parsed : Json();
}

void GivenOption::set(std::string_view path, const Json& read) const
{
    if (read.is_null() && precedence > Precedence::Code && value != "auto")
        facts.noteUnusable(name, scalar());
    facts.plan.put(path, read, precedence);
}

std::span<const OptionRule> optionRules()
{
    return rules;
}

} // namespace headroom
