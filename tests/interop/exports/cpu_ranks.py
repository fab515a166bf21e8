"""Lets CPU processes take the code paths of GPU ranks, and records what they train."""

import json
import os
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import accelerate
import torch
import transformers


def stand_in_for_gpus(backend: str) -> None:
    """On a CPU, accelerate would drop DeepSpeed and FSDP, and the Trainer would refuse 16 bits."""
    os.environ["ACCELERATE_TORCH_DEVICE"] = "cpu"
    if "LOCAL_RANK" in os.environ:
        distributed = (backend, accelerate.DistributedType.MULTI_GPU)
        patch.object(accelerate.PartialState, "_prepare_backend", lambda *_, **__: distributed).start()
    patch("torch.cuda.set_device").start()
    for name in "is_torch_bf16_gpu_available", "is_torch_tf32_available":
        patch.object(transformers.training_args, name, lambda: True).start()
    patch("deepspeed.utils.numa.get_numa_cores", lambda: [[0]]).start()  # older releases would need numactl
    # A speed-up that takes a minute to compile.
    patch.object(import_module("deepspeed.comm.torch"), "build_shm_op", lambda: None).start()

    # DeepSpeed's Ulysses gathers a scalar into vectors, which NCCL allows and Gloo does not.
    gather = torch.distributed.all_gather

    def lenient_gather(tensor_list: list[torch.Tensor], tensor: torch.Tensor, *args: Any, **options: Any) -> Any:
        return gather(tensor_list, tensor if tensor.dim() else tensor.view_as(tensor_list[0]), *args, **options)

    patch("torch.distributed.all_gather", lenient_gather).start()

    # ZeRO-3 starts several gathers and waits for the last alone. NCCL finishes them in order, and Gloo does not.
    collectives = import_module("deepspeed.comm.torch").TorchBackend
    start_gather = collectives.all_gather_into_tensor

    def ordered_gather(*args: Any, **options: Any) -> Any:
        work = start_gather(*args, **options)
        if work is not None:
            work.wait()
        return work

    patch.object(collectives, "all_gather_into_tensor", ordered_gather).start()

    # To save, FSDP1 moves its weights to the CPU and frees the originals. Here they would be the same ones.
    flat = import_module("torch.distributed.fsdp._flat_param").FlatParamHandle
    move = flat.flat_param_to
    patch.object(flat, "flat_param_to", lambda handle, *args, **more: move(handle, *args, copy=True, **more)).start()

    class CpuParallel(torch.nn.parallel.DistributedDataParallel):
        def __init__(self, module: torch.nn.Module, **options: Any) -> None:
            super().__init__(module, **options | {"device_ids": None, "output_device": None})

    patch("torch.nn.parallel.DistributedDataParallel", CpuParallel).start()


@dataclass
class Report:
    """Of one rank."""

    losses: list[float] = field(default_factory=list)  # of each micro-batch
    engine: str = ""
    zero_stage: int | None = None
    ranks: int = 0

    def write(self) -> None:
        Path(f"rank-{os.environ.get('RANK', 0)}.json").write_text(json.dumps(asdict(self)))


def watch_training() -> Report:
    report = Report()
    backward = accelerate.Accelerator.backward

    def recorded(accelerator: accelerate.Accelerator, loss: torch.Tensor, **options: Any) -> None:
        report.losses.append(loss.item())
        report.engine = accelerator.distributed_type.value
        report.ranks = accelerator.num_processes
        if accelerator.distributed_type == accelerate.DistributedType.DEEPSPEED:
            report.zero_stage = int(accelerator.deepspeed_engine_wrapped.engine.zero_optimization_stage())
        backward(accelerator, loss, **options)

    patch.object(accelerate.Accelerator, "backward", recorded).start()
    return report
