#include "core/resolve/deepspeedschema.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/frameworks/deepspeed.h"

#include <span>

namespace headroom {
namespace {

using KeyList = std::span<const std::string_view>;

// DeepSpeed runtime/config.py, zero/config.py and zero/offload_config.py
constexpr std::string_view topKeys[] = {"zero_optimization",
                                        "optimizer",
                                        "scheduler",
                                        "fp16",
                                        "bf16",
                                        "train_batch_size",
                                        "train_micro_batch_size_per_gpu",
                                        "gradient_accumulation_steps",
                                        "gradient_clipping",
                                        "torch_autocast",
                                        "zero_allow_untested_optimizer",
                                        "zero_force_ds_cpu_optimizer",
                                        "communication_data_type",
                                        "seq_parallel_communication_data_type",
                                        "data_types",
                                        "prescale_gradients",
                                        "gradient_predivide_factor",

                                        "steps_per_print",
                                        "wall_clock_breakdown",
                                        "memory_breakdown",
                                        "dump_state",
                                        "checkpoint",
                                        "aio",
                                        "activation_checkpointing",
                                        "flops_profiler",
                                        "comms_logger",
                                        "tensorboard",
                                        "wandb",
                                        "comet",
                                        "csv_monitor",
                                        "timers",
                                        "autotuning",

                                        "disable_allgather",
                                        "dataloader_drop_last",
                                        "sequence_parallel_size",
                                        "gradient_allreduce_op",
                                        "disable_python_gc"};
constexpr std::string_view zeroKeys[] = {"stage",
                                         "overlap_comm",
                                         "contiguous_gradients",
                                         "reduce_bucket_size",
                                         "reduce_scatter",
                                         "allgather_bucket_size",
                                         "allgather_partitions",
                                         "sub_group_size",
                                         "offload_param",
                                         "offload_optimizer",
                                         "prefetch_bucket_size",
                                         "param_persistence_threshold",
                                         "model_persistence_threshold",
                                         "max_live_parameters",
                                         "max_reuse_distance",
                                         "gather_16bit_weights_on_model_save",
                                         "round_robin_gradients",
                                         "ignore_unused_parameters",
                                         "load_from_fp32_weights",
                                         "elastic_checkpoint",
                                         "legacy_stage1",
                                         "memory_efficient_linear",
                                         "override_module_apply",
                                         "pipeline_loading_checkpoint",
                                         "use_multi_rank_bucket_allreduce",
                                         "module_granularity_threshold",
                                         "use_all_reduce_for_fetch_params",
                                         "allgather_sequential",

                                         "leaf_module",
                                         "log_trace_cache_warnings",
                                         "enable_sanity_checks",
                                         "save_muon_momentum_buffer_in_memory"};
constexpr std::string_view offloadParamKeys[] = {"device",      "nvme_path",  "buffer_count",
                                                 "buffer_size", "max_in_cpu", "pin_memory"};
constexpr std::string_view offloadOptimizerKeys[] = {"device",     "nvme_path",     "buffer_count",
                                                     "pin_memory", "pipeline_read", "pipeline_write",
                                                     "fast_init",  "ratio",         "cpuadam_cores_perc"};
constexpr std::string_view unmodelledKeys[] = {"amp",
                                               "compile",
                                               "tensor_parallel",
                                               "pipeline",
                                               "hybrid_engine",
                                               "compression_training",
                                               "quantize_training",
                                               "sparse_attention",
                                               "progressive_layer_drop",
                                               "zero_hpz_partition_size",
                                               "zero_quantized_weights",
                                               "zero_quantized_nontrainable_weights",
                                               "zero_quantized_gradients",
                                               "zeropp_loco_param",
                                               "mics_shard_size",
                                               "zenflow",
                                               "super_offload",
                                               "reflow",
                                               "retain_gpu_grad_partition_until_step"};
constexpr const char* unmodelledSwitches[] = {"fp16.fp16_master_weights_and_grads",
                                              "bf16.bf16_master_weights_and_grads", "bf16.bf16_optimizer_states"};
constexpr std::pair<std::string_view, const char*> deprecatedKeys[] = {
    {"cpu_offload", "offload_optimizer"},
    {"cpu_offload_param", "offload_param"},
    {"cpu_offload_params", "offload_param"},
    {"cpu_offload_use_pin_memory", "pin_memory"},
    {"gather_fp16_weights_on_model_save", "stage3_gather_16bit_weights_on_model_save"},
    {"bfloat16", "bf16"},
};

constexpr FindingType ignoredKey{
    "unknown_key", Severity::Warning, "strategy.deepspeed",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "DeepSpeed has no key %1 at the top of its config, and ignores it. Remove or move it.%2")};
constexpr FindingType refusedKey{
    "unknown_key", Severity::Error, "strategy.deepspeed",
    QT_TRANSLATE_NOOP("headroom::Tr", "DeepSpeed refuses the key %1 inside %3. Remove or move it.%2"),
    Consequence::CannotStart};
constexpr FindingType deprecatedKey{
    "deprecated_key", Severity::Warning, "strategy.deepspeed",
    QT_TRANSLATE_NOOP("headroom::Tr", "DeepSpeed has deprecated %1. Write %2 instead.")};
constexpr FindingType unmodelledKey{
    "not_modelled", Severity::Warning, "strategy.deepspeed",
    QT_TRANSLATE_NOOP(
        "headroom::Tr",
        "DeepSpeed's %1 is not modelled. The figures are for the run without it; check them with a short run."),
    Consequence::Unknown};

constexpr FindingType removedKey{
    "removed_key", Severity::Error, "strategy.deepspeed",
    QT_TRANSLATE_NOOP("headroom::Tr", "From %2 on, DeepSpeed refuses the key %1, even when it is off. Remove it."),
    Consequence::CannotStart};
constexpr FindingType futureKey{
    "unknown_key", Severity::Error, "strategy.deepspeed",
    QT_TRANSLATE_NOOP("headroom::Tr", "The key %1 needs DeepSpeed %2 or newer. Upgrade, or remove it."),
    Consequence::CannotStart};

bool switchesOn(const Json& value)
{
    if (value.is_object())
        return !value.empty() && jsonAt(value, "enabled") != false;
    return value.is_number() ? value.get<double>() > 1 : value == true;
}

const deepspeed::VersionedKey* findVersioned(const char* section, const std::string& name)
{
    const std::string path = section ? section + ('.' + name) : name;
    const auto* found = std::ranges::find(deepspeed::versionedKeys, path, &deepspeed::VersionedKey::path);
    return found == std::end(deepspeed::versionedKeys) ? nullptr : found;
}

template <const auto& keys>
void checkKeys(const Json& object, const char* section, const Versions& versions, Findings& findings)
{
    static constexpr KeyList known(keys);
    const FindingType& unknown = section ? refusedKey : ignoredKey;
    if (!object.is_object())
        return;
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
        std::string_view key = name;
        if (key.starts_with("stage3_"))
            key.remove_prefix(std::string_view("stage3_").size());
        if (std::ranges::find(known, key) != known.end())
            continue;
        const auto spelled = [&name = name] { return QString::fromStdString(name); };
        const auto* versioned = findVersioned(section, name);
        if (versioned && !versions.has(versioned->accepted)) {
            const ReleaseRange& accepted = versioned->accepted;
            findings.append(
                {accepted.end ? &removedKey : &futureKey, {spelled(), accepted.end.value_or(accepted.first)}});
        } else if (const auto* old =
                       std::ranges::find(deprecatedKeys, key, [](const auto& pair) { return pair.first; });
                   old != std::end(deprecatedKeys)) {
            findings.append({&deprecatedKey, {spelled(), old->second}});
        } else if (std::ranges::find(unmodelledKeys, key) != std::end(unmodelledKeys)) {
            if (switchesOn(value))
                findings.append({&unmodelledKey, {spelled()}});
        } else if (!versioned && hasRoomFor(unknown, findings)) {
            findings.append({&unknown, {quoted(spelled()), Misspelling{spelled(), &known}, section ? section : ""}});
        }
    }
}

} // namespace

void checkDeepSpeedKeys(const Json& config, const Versions& versions, Findings& findings)
{
    const Json& zero = jsonAt(config, "zero_optimization");
    checkKeys<topKeys>(config, nullptr, versions, findings);
    checkKeys<zeroKeys>(zero, "zero_optimization", versions, findings);
    checkKeys<offloadParamKeys>(jsonAt(zero, "offload_param"), "offload_param", versions, findings);
    checkKeys<offloadOptimizerKeys>(jsonAt(zero, "offload_optimizer"), "offload_optimizer", versions, findings);
    for (const char* key : unmodelledSwitches) {
        if (jsonAt(config, key) == true)
            findings.append({&unmodelledKey, {key}});
    }
}

} // namespace headroom
