"""Every export goes through the real launcher's parser and the bundle's own train.py, up to the first step.

Rank 0 runs alone, in a process group that only pretends to have the other ranks.
"""

import copy
import logging
import re
import warnings
from unittest.mock import patch

import deepspeed
import pytest
import torch
import transformers
import yaml
from accelerate.commands.config.config_args import load_config_from_file
from torch.testing._internal.distributed.fake_pg import FakeStore
from transformers.integrations import deepspeed as integration

from exports import bundles, cpu_ranks, launchers, processes
from exports.spread import random_plan

PLANS = 208
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
ATTENTION = {"flash": "flash_attention_2", "efficient": "sdpa"}


def watch_complaints():
    """Gives a list that will hold each warning and log line."""
    texts = []
    warnings.resetwarnings()
    warnings.simplefilter("always")
    warnings.showwarning = lambda message, category, file, *_: texts.append(f"{category.__name__}: {message} ({file})")
    patch.object(logging.Logger, "handle", lambda _, record: texts.append(record.getMessage())).start()
    return texts


def watch_loading():
    """Gives a list that will hold the options of each from_pretrained. Those that need a GPU are not carried out."""
    calls = []
    load = transformers.AutoModelForCausalLM.from_pretrained

    def loaded(name, **options):
        calls.append(options | {"zero_init": integration.is_deepspeed_zero3_enabled()})
        options.pop("quantization_config", None)
        options["attn_implementation"] = options["attn_implementation"].replace("flash_attention_2", "sdpa")
        with patch.object(integration, "_hf_deepspeed_config_weak_ref", None):
            return load(name, **options)

    patch.object(transformers.AutoModelForCausalLM, "from_pretrained", loaded).start()
    patch("trl.trainer.dpo_trainer.prepare_deepspeed", lambda model, _: model, create=True).start()
    patch("trl.trainer.dpo_trainer.prepare_fsdp", lambda model, _: model, create=True).start()
    patch("trl.DPOTrainer._prepare_deepspeed", lambda _, model: model, create=True).start()
    patch("accelerate.Accelerator.prepare_model", lambda _, model, **__: model).start()
    return calls


def check_deepspeed(trainer, plan, gpus, left_out):
    strategy, training = plan["strategy"], plan["training"]
    filler = trainer.accelerator.state.deepspeed_plugin.hf_ds_config
    filler.trainer_config_finalize(trainer.args, trainer.model, trainer.args.max_steps)
    assert "'auto'" not in repr(filler.config)
    config = deepspeed.DeepSpeedConfig(copy.deepcopy(filler.config))
    zero = config.zero_config
    assert zero.stage == strategy["zero_stage"]
    for name in "offload_optimizer", "offload_param":
        offload = getattr(zero, name)
        device = strategy[name] if zero.stage == 3 else strategy[name].replace("nvme", "cpu")  # as DeepSpeed takes it
        assert (offload.device if offload else "none") == device
        assert not offload or offload.pin_memory == strategy["pin_memory"]
    assert config.train_micro_batch_size_per_gpu == training["micro_batch"]
    assert config.train_batch_size == training["micro_batch"] * training["grad_accum"] * gpus
    assert filler.dtype() == DTYPES[training["precision"]]
    if "tensor_parallel" in strategy and not left_out("tensor_parallel"):
        from deepspeed.runtime.tensor_parallel import get_tensor_parallel_config

        assert get_tensor_parallel_config(filler.config).autotp_size == 2
    if "expert_parallel" in strategy and not left_out("expert_parallel"):
        assert (config.expert_parallel_config.enabled, config.expert_parallel_config.autoep_size) == (True, 2)


def check_fsdp(trainer, plan):
    strategy = plan["strategy"]
    plugin = trainer.accelerator.state.fsdp_plugin
    keys = {key.removeprefix("fsdp_"): value for key, value in strategy["fsdp"].items()}
    assert transformers.modeling_utils.is_fsdp_enabled() == strategy["sharded_load"]
    if "state_dict_type" in keys:
        assert plugin.state_dict_type.name == keys["state_dict_type"]
    plugin.set_auto_wrap_policy(trainer.model)
    assert (plugin.auto_wrap_policy is None) == ("auto_wrap_policy" in keys)
    if strategy["engine"] == "fsdp":
        assert plugin.sharding_strategy.name == strategy["sharding"].upper()
        assert plugin.cpu_offload.offload_params == (strategy["offload_param"] == "cpu")
        assert getattr(plugin.backward_prefetch, "name", None) == keys.get("backward_prefetch_policy")
        return
    assert plugin.fsdp_version == 2
    assert plugin.reshard_after_forward == (strategy["sharding"] != "shard_grad_op")
    assert isinstance(plugin.cpu_offload, torch.distributed.fsdp.CPUOffloadPolicy) == (
        strategy["offload_param"] == "cpu"
    )
    if strategy["sharding"] == "hybrid_shard" and plan["hardware"]["gpus_per_node"] > 1:
        assert trainer.accelerator.parallelism_config.dp_replicate_size == plan["hardware"]["nodes"]


def check_model(trainer, loading, plan, left_out):
    strategy, training = plan["strategy"], plan["training"]
    quantisation = loading.get("quantization_config")
    kind = quantisation and ("int8" if quantisation.load_in_8bit else quantisation.bnb_4bit_quant_type)
    dtype = loading.get("dtype") or loading["torch_dtype"]
    assert (kind, dtype) == (
        (None, DTYPES[training["weights"]])
        if training["weights"] in DTYPES
        else (training["weights"], DTYPES[training["precision"]])
    )
    assert loading["attn_implementation"] == ATTENTION.get(training["attention"], training["attention"])
    # Only a GPU would show it: by default these releases fetch other layers from the Hub, and fail offline.
    assert loading.get("use_kernels") is False or bundles.release("transformers") < (5, 25)
    assert loading["zero_init"] == (strategy.get("zero_stage") == 3 and strategy["sharded_load"])
    assert trainer.model.config.use_cache == training["use_cache"]
    name = "activation_checkpointing" if hasattr(trainer.args, "activation_checkpointing") else "gradient_checkpointing"
    checkpoints = getattr(trainer.args, name) or getattr(trainer.model, f"is_{name}")
    assert checkpoints == (training["checkpointing"] != "none")
    trainable = sum(parameter.numel() for parameter in trainer.model.parameters() if parameter.requires_grad)
    assert trainable == bundles.headroom(plan, "estimate")["params"]["trainable"]
    if not left_out("sequence_parallel") and "sequence_parallel" in strategy:
        mesh = trainer.accelerator.parallelism_config
        assert (mesh.sp_size, mesh.cp_size) == ((2, 1) if strategy["engine"] == "deepspeed" else (1, 2))
    if (
        strategy["engine"] == "ddp"
        and strategy.keys() & {"tensor_parallel", "expert_parallel"}
        and not left_out("_parallel")
    ):
        assert trainer.get_tp_size() == 2


def accept(plan, command, findings):
    def left_out(key):
        return any(key in finding["message"] for finding in findings)

    complaints = watch_complaints()
    gpus = plan["hardware"]["gpus_per_node"] * plan["hardware"]["nodes"]
    assert load_config_from_file("accelerate.yaml").num_processes == gpus
    job = launchers.job_of(command)
    assert (job.processes or 1) == gpus
    processes.become_rank(job, 0, port=0)
    if job.processes:
        torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=gpus)
    cpu_ranks.stand_in_for_gpus("fake")
    patch("torch.cuda.current_device", lambda: "cpu").start()
    patch("accelerate.utils.dataclasses.is_cuda_available", lambda: True, create=True).start()
    patch("accelerate.utils.dataclasses.get_torch_accelerator_backend", lambda: ("cuda", None), create=True).start()
    patch("transformers.Trainer.save_model").start()
    loadings = watch_loading()
    with patch.object(transformers.Trainer, "train", autospec=True) as train:
        processes.run_script(job)

    trainer, training, engine = train.call_args.args[0], plan["training"], plan["strategy"]["engine"]
    assert trainer.args.per_device_train_batch_size == training["micro_batch"]
    assert trainer.args.gradient_accumulation_steps == training["grad_accum"]
    assert (trainer.args.bf16, trainer.args.fp16) == (training["precision"] == "bf16", training["precision"] == "fp16")
    assert (trainer.is_deepspeed_enabled, trainer.is_fsdp_enabled) == (engine == "deepspeed", "fsdp" in engine)
    assert len(loadings) == (2 if training.get("reference") == "copy" else 1)
    check_model(trainer, loadings[0], plan, left_out)
    if engine == "deepspeed":
        check_deepspeed(trainer, plan, gpus, left_out)
    else:
        trainer.get_optimizer_cls_and_kwargs(trainer.args)
        if engine != "ddp":
            check_fsdp(trainer, plan)

    # FSDP1 itself is deprecated in the newest transformers, and the export says so.
    deprecations = [text for text in complaints if re.search("deprecat|FutureWarning|obsolete", text, re.IGNORECASE)]
    assert [text for text in deprecations if not (left_out("FSDP1") and text.startswith("FSDP1"))] == []


@pytest.mark.parametrize("seed", range(PLANS))
def test_the_frameworks_accept(seed, models, tmp_path):
    plan = random_plan(seed, models)
    print(plan)
    findings = bundles.export(plan, tmp_path, *["--auto"] * (seed % 2))
    commands = [bundles.record(tmp_path / name) for name in ("launch.sh", "job.sbatch")]
    job, *_ = yaml.safe_load_all((tmp_path / "job.yaml").read_text())
    (container,) = job["spec"]["template"]["spec"]["containers"]
    words = [word.replace("$(JOB_COMPLETION_INDEX)", "0") for word in container["command"] + container["args"]]
    commands.append(bundles.Command(words, {each["name"]: each.get("value", "") for each in container["env"]}))

    # The three differ only in how the nodes meet, so they take turns.
    assert all(each.variables.items() >= commands[0].variables.items() for each in commands)
    assert len({tuple(each.words[each.words.index("train.py") :]) for each in commands}) == 1
    processes.run_forked(tmp_path, lambda: accept(plan, commands[seed % 3], findings))
