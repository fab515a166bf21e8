"""Device meshes, for plans that split their GPUs into groups."""

from accelerate import ParallelismConfig

from tracing.plan import Json, world_size


def trainer_arguments(plan: Json) -> Json:
    strategy = plan["strategy"]
    if strategy["engine"] != "fsdp2" or strategy["sharding"] in ("full_shard", "shard_grad_op"):
        return {}
    if strategy["sharding"] == "no_shard":
        raise ValueError("strategy.sharding is 'no_shard', which accelerate does not offer for FSDP2")
    nodes = plan["hardware"]["nodes"]
    return {"parallelism_config": ParallelismConfig(dp_replicate_size=nodes, dp_shard_size=world_size(plan) // nodes)}


def loading_options(plan: Json) -> Json:
    return {}
