"""Headroom plans with every key that the tracer reads stated."""

import copy
from importlib.metadata import version
from typing import Any

Json = dict[str, Any]

PACKAGES = ["torch", "transformers", "accelerate", "peft", "deepspeed", "trl"]
GPU = "A100-SXM4-80GB"
DEFAULTS: Json = {
    "hardware": {"gpu": GPU, "gpus_per_node": 1, "nodes": 1},
    "strategy": {"engine": "ddp"},
    "training": {
        "method": "full",
        "precision": "bf16",
        "optimizer": "adamw_fused",
        "optimizer_in_backward": False,
        "micro_batch": 1,
        "grad_accum": 1,
        "seq_len": 2048,
        "checkpointing": "none",
        "attention": "sdpa",
        "padded": False,
        "liger": False,
        "compile": False,
        "kbit_upcast": False,
        "use_cache": False,
    },
    "workload": {"eval_batch": 0, "save": "none"},
    "software": {"trainer": "transformers"},
}
TRACEABLE: dict[str, list[Any]] = {
    "hardware.gpu": [GPU],
    "strategy.engine": ["ddp", "deepspeed", "fsdp", "fsdp2"],
    "strategy.offload_optimizer": ["none", "cpu"],
    "strategy.offload_param": ["none", "cpu"],
    "strategy.pipeline_parallel": [1],
    "training.objective": ["sft", "dpo", "orpo"],
    "training.weights": ["fp32", "fp16", "bf16", "nf4"],
    "training.attention": ["eager", "sdpa"],
    "training.checkpointing": ["none", "full", "offload"],
    "training.loss": ["standard", "fused"],
    "training.liger": [False],
    "training.compile": [False],
    "software.trainer": ["transformers", "loop"],
    "software.expandable_segments": [False],
}


def merged(base: Json, changes: Json) -> Json:
    result = copy.deepcopy(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if nested else copy.deepcopy(value)
    return result


def world_size(plan: Json) -> int:
    return int(plan["hardware"]["gpus_per_node"] * plan["hardware"]["nodes"])


def implied_engine(strategy: Json) -> str:
    return "deepspeed" if "zero_stage" in strategy else "fsdp2" if "sharding" in strategy else "ddp"


def complete_strategy(strategy: Json) -> None:
    if strategy["engine"] == "ddp":
        return
    strategy.setdefault("offload_param", "none")
    if strategy["engine"] == "deepspeed":
        strategy.setdefault("zero_stage", 2)
        strategy.setdefault("offload_optimizer", "none")
        strategy.setdefault("pin_memory", False)
        strategy.setdefault("sharded_load", strategy["zero_stage"] == 3)
    else:
        strategy.setdefault("sharding", "full_shard")
        strategy.setdefault("sharded_load", True)
        strategy.setdefault("sync_each_batch", False)


def complete_training(training: Json, deepspeed: bool) -> None:
    lora = training["method"] == "lora"
    scaled = training["precision"] == "fp16" and not lora and not deepspeed  # GradScaler refuses fp16 gradients
    training.setdefault("weights", "fp32" if scaled else training["precision"])
    training.setdefault("autocast", training["precision"] != "fp32" and not deepspeed)
    training.setdefault("loss", "fused" if training.get("objective") == "dpo" else "standard")
    if lora:
        training["lora"] = {"rank": 8, "dropout": 0.0, "dtype": "fp32", "also_train": [], **training.get("lora", {})}
    if training.get("objective") == "dpo":
        training.setdefault("reference", "adapter_off" if lora else "copy")


def check(plan: Json) -> None:
    for path, allowed in TRACEABLE.items():
        section, key = path.split(".")
        if (value := plan[section].get(key, allowed[0])) not in allowed:
            raise ValueError(f"{path} is {value!r}; the tracer supports {allowed}")
    if plan["strategy"]["engine"] == "fsdp2" and plan["strategy"]["sharding"] == "no_shard":
        raise ValueError("strategy.sharding is 'no_shard', which accelerate does not offer for FSDP2")
    if plan["strategy"].get("sequence_parallel", 1) > 1 and plan["strategy"]["engine"] not in ("deepspeed", "fsdp2"):
        raise ValueError("strategy.sequence_parallel needs the engine deepspeed or fsdp2")
    if plan["training"]["loss"] == "fused" and plan["training"].get("objective") != "dpo":
        raise ValueError("training.loss is 'fused'; the tracer supports that for DPO only")
    if plan["software"]["trainer"] == "loop":
        if world_size(plan) > 1 or plan["strategy"]["engine"] != "ddp":
            raise ValueError("software.trainer is 'loop'; the tracer supports that on one GPU with the ddp engine")
    elif plan["training"]["optimizer_in_backward"] or plan["software"].get("keeps_logits"):
        raise ValueError("training.optimizer_in_backward and software.keeps_logits need software.trainer 'loop'")


def complete(sparse: Json) -> Json:
    """The plan as it will run: defaults filled in, and the installed versions in place of any that it names."""
    if not isinstance(sparse, dict) or not isinstance(sparse.get("model"), dict):
        raise ValueError("a plan is a JSON object, whose model must be a config.json written inline")
    plan = merged({"headroom": 1, "model": None, **DEFAULTS}, sparse)
    plan["software"] |= {package: version(package).split("+")[0] for package in PACKAGES}
    if "engine" not in sparse.get("strategy", {}):
        plan["strategy"]["engine"] = implied_engine(plan["strategy"])
    complete_strategy(plan["strategy"])
    complete_training(plan["training"], plan["strategy"]["engine"] == "deepspeed")
    if plan["software"]["trainer"] == "loop":
        plan["software"].setdefault("keeps_logits", True)
    check(plan)
    return plan
