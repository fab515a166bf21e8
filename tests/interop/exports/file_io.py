"""Plain file reads and writes in place of DeepSpeed's asynchronous ones, which need libaio and a compiler."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch


class Handle:
    def __init__(self, *_: Any, **__: Any) -> None:
        self.calls = 0

    def async_pread(self, buffer: torch.Tensor, path: str, *_: Any) -> int:
        target = buffer.detach().view(torch.uint8)
        target.copy_(torch.frombuffer(bytearray(Path(path).read_bytes()), dtype=torch.uint8)[: target.numel()])
        self.calls += 1
        return 0

    def async_pwrite(self, buffer: torch.Tensor, path: str, *_: Any) -> int:
        Path(path).write_bytes(buffer.detach().view(torch.uint8).numpy().tobytes())
        self.calls += 1
        return 0

    def wait(self) -> int:
        calls, self.calls = self.calls, 0
        return calls

    def is_pinned(self, _: torch.Tensor) -> bool:
        return True

    def new_cpu_locked_tensor(self, count: int, example: torch.Tensor) -> torch.Tensor:
        return torch.empty(count, dtype=example.dtype)

    def free_cpu_locked_tensor(self, _: torch.Tensor) -> bool:
        return True


def stand_in_for_aio() -> None:
    from deepspeed.ops.op_builder import AsyncIOBuilder

    patch.object(AsyncIOBuilder, "load", lambda *_, **__: SimpleNamespace(aio_handle=Handle)).start()
