"""A seeded spread of plans. Each states what the checks compare, so that they lean on no default of Headroom's."""

from random import Random

from exports.bundles import NEWEST, Json, release

OPTIMIZERS = "adamw adamw_fused adamw_loop adamw_8bit paged_adamw paged_adamw_8bit adafactor sgd sgd_momentum lion"
AUTO_ADAM = {"lr": "auto", "betas": "auto", "eps": "auto", "weight_decay": "auto"}
AUTO_WARMUP = dict.fromkeys(("warmup_min_lr", "warmup_max_lr", "warmup_num_steps", "total_num_steps"), "auto")
# As people keep them: deprecated names, "auto" where nobody fills it, and values that the Trainer's flags must match.
DEEPSPEED_KEYS: list[Json] = [
    {},
    {
        "optimizer": {"type": "AdamW", "params": AUTO_ADAM},
        "scheduler": {"type": "WarmupDecayLR", "params": AUTO_WARMUP},
    },
    {"optimizer": {"type": "Adam", "params": {"lr": 2e-4, "betas": [0.8, 0.95]}}, "gradient_clipping": 0.3},
    {
        "zero_optimization": {
            "reduce_bucket_size": "auto",
            "stage3_prefetch_bucket_size": "auto",
            "overlap_comm": "auto",
        }
    },
    {"zero_optimization": {"stage3_gather_fp16_weights_on_model_save": True, "max_live_parameters": 1e8}},
    {"zero_optimization": {"cpu_offload_use_pin_memory": True, "allgather_bucket_size": 2e8}, "steps_per_print": 50},
    {"bfloat16": {"enabled": "auto"}, "fp16": {"enabled": "auto", "loss_scale_window": 100}},
]
FSDP_KEYS: list[Json] = [
    {},
    {"fsdp_backward_prefetch_policy": "BACKWARD_POST"},
    {"fsdp_state_dict_type": "FULL_STATE_DICT"},
    {"state_dict_type": "SHARDED_STATE_DICT", "use_orig_params": False},
    {"fsdp_auto_wrap_policy": "NO_WRAP"},
]


def deepspeed_strategy(random: Random, gpus: int) -> Json:
    stage = random.choice([0, 1, 2, 2, 3, 3])
    strategy: Json = {
        "zero_stage": stage,
        "offload_optimizer": random.choice(["none", "none", "cpu", "nvme"]) if stage else "none",
        "offload_param": random.choice(["none", "cpu", "nvme"]) if stage == 3 else "none",
        "pin_memory": random.random() < 0.5,
        "deepspeed": random.choice(DEEPSPEED_KEYS),
    }
    if stage == 3 and strategy["offload_optimizer"] == "cpu":
        strategy["offload_ratio"] = random.choice([1, 0.5])
    if NEWEST and gpus % 2 == 0 and random.random() < 0.3:
        strategy[random.choice(["sequence_parallel", "tensor_parallel", "expert_parallel"])] = 2
    return strategy


def fsdp_strategy(random: Random, engine: str, gpus: int) -> Json:
    strategy: Json = {
        "sharding": random.choice(["full_shard", "shard_grad_op", "hybrid_shard", *["no_shard"] * (engine == "fsdp")]),
        "offload_param": random.choice(["none", "cpu"]),
        "sync_each_batch": random.random() < 0.3,
        "fsdp": random.choice(FSDP_KEYS),
    }
    if engine == "fsdp2" and gpus % 4 == 0 and random.random() < 0.5:
        strategy["sequence_parallel"] = 2
    return strategy


def random_training(random: Random, strategy: Json) -> Json:
    lora = random.random() < 0.5
    precision = random.choice(["bf16", "bf16", "fp16", "fp32"])
    weights = ["fp32", *[precision] * (precision != "fp16" or lora), *["nf4", "int8"] * lora]
    optimizers = OPTIMIZERS.split()
    training: Json = {
        "method": "lora" if lora else "full",
        "precision": precision,
        "weights": random.choice(weights),
        "optimizer": random.choice(optimizers[:3] if "optimizer" in strategy.get("deepspeed", {}) else optimizers),
        "micro_batch": random.choice([1, 2, 4]),
        "grad_accum": random.choice([1, 2, 3]),
        "seq_len": random.choice([16, 32]),
        "checkpointing": random.choice(["none", "full", "full", "selective", "offload"]),
        "attention": random.choice(["eager", "sdpa", "sdpa", "efficient", *["flash"] * (precision != "fp32")]),
        "loss": random.choice(["standard", "standard", "chunked"]),
        **{switch: random.random() < 0.25 for switch in ("tf32", "padded", "use_cache", "compile", "kbit_upcast")},
    }
    if lora:
        targets = random.choice(["all-linear", ["q_proj", "v_proj"]])
        training["lora"] = {"rank": random.choice([2, 8]), "targets": targets, "dropout": random.choice([0, 0.05])}
    if random.random() < 0.12:
        training |= {"objective": "dpo", "reference": random.choice(["copy", *["adapter_off"] * lora])}
    elif NEWEST and random.random() < 0.05:
        training["objective"] = "orpo"
    return training


def random_plan(seed: int, models: dict[str, str]) -> Json:
    random = Random(seed)
    hardware: Json = {
        "gpu": "H100-SXM5-80GB",
        "gpus_per_node": random.choice([1, 2, 4]),
        "nodes": random.choice([1, 1, 2]),
    }
    gpus = hardware["gpus_per_node"] * hardware["nodes"]
    engine = random.choice(["ddp", "deepspeed", "deepspeed", "fsdp", "fsdp2" if NEWEST else "deepspeed"])
    strategy: Json = {"engine": engine, "sharded_load": random.random() < 0.7}
    if engine == "deepspeed":
        strategy |= deepspeed_strategy(random, gpus)
    elif engine != "ddp":
        strategy |= fsdp_strategy(random, engine, gpus)
    elif NEWEST and gpus == 2:
        strategy[random.choice(["tensor_parallel", "expert_parallel"])] = 2
    family = "mixtral" if "expert_parallel" in strategy or random.random() < 0.1 else "llama"
    training = random_training(random, strategy)
    if family == "mixtral" and release("peft") >= (0, 19) and training.get("lora", {}).get("targets") == "all-linear":
        del training["lora"]["targets"]  # PEFT would adapt the stacked experts, which Headroom does not estimate
    return {
        "name": f"Plan {seed}",
        "model": models[family],
        "hardware": hardware,
        "strategy": strategy,
        "training": training,
        "workload": {
            **random.choice([{}, {"steps": 100}, {"samples": 1000, "epochs": 1.5}]),
            **random.choice([{}, {"save_every_steps": 50, "keep_checkpoints": 2}]),
            "eval_batch": random.choice([0, 2]),
            "save": random.choice(["none", "weights", "full"]),
        },
        "software": {
            "launcher": random.choice(["torchrun", "accelerate", "accelerate", "deepspeed", "python"]),
            "expandable_segments": random.random() < 0.3,
        },
    }
