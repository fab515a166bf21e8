"""Device meshes, for plans that split their GPUs into groups."""

from accelerate import ParallelismConfig
from accelerate.utils import DeepSpeedSequenceParallelConfig
from transformers.distributed import DistributedConfig

from tracing.plan import Json, world_size


def uses_ulysses(plan: Json) -> bool:
    strategy = plan["strategy"]
    return bool(strategy["engine"] == "deepspeed" and strategy.get("sequence_parallel", 1) > 1)


def mesh(plan: Json) -> ParallelismConfig | None:
    strategy, nodes = plan["strategy"], plan["hardware"]["nodes"]
    group = strategy.get("sequence_parallel", 1)
    replicas = world_size(plan) // group
    if uses_ulysses(plan):
        handler = DeepSpeedSequenceParallelConfig(sp_attn_implementation=plan["training"]["attention"])
        return ParallelismConfig(dp_shard_size=replicas, sp_size=group, sp_backend="deepspeed", sp_handler=handler)
    if strategy["engine"] != "fsdp2":
        return None
    if strategy["sharding"] == "hybrid_shard":
        return ParallelismConfig(dp_replicate_size=nodes, dp_shard_size=replicas // nodes, cp_size=group)
    return ParallelismConfig(dp_shard_size=replicas, cp_size=group) if group > 1 else None


def loading_options(plan: Json) -> Json:
    """transformers splits a model as it loads it, over all the GPUs. DeepSpeed does so later, from its config."""
    strategy = plan["strategy"]
    experts = strategy.get("expert_parallel", 1)
    group = max(strategy.get("tensor_parallel", 1), experts)
    if group == 1 or strategy["engine"] == "deepspeed":
        return {}
    options: Json = {"ep_size": experts, "tp_plan": {}, "ep_implementation": "all_reduce"} if experts > 1 else {}
    return {"distributed_config": DistributedConfig(tp_size=group, **options)}
