"""Runs a plan through transformers' Trainer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import deepspeed
import torch
import transformers

from tracing import models, parallelism, stand_ins
from tracing.arguments import STEPS, trainer_arguments
from tracing.meter import Meter
from tracing.plan import Json, world_size

EVALUATION_BATCHES = 2


def mark_phases(trainer: transformers.Trainer, meter: Meter) -> None:
    def mark(owner: object, method: str, phase: str, then: str | None = None) -> None:
        original: Callable[..., Any] = getattr(owner, method)

        def marked(*args: Any, **kwargs: Any) -> Any:
            meter.begin(phase)
            result = original(*args, **kwargs)
            meter.begin(then or meter.phase)
            return result

        setattr(owner, method, marked)

    mark(trainer, "training_step", "forward")
    mark(trainer.accelerator, "backward", "backward")
    mark(trainer, "_clip_grad_norm", "step")
    mark(deepspeed.DeepSpeedEngine, "step", "step", then="backward")  # accelerate calls it from backward
    mark(trainer, "_evaluate", "eval")
    mark(trainer, "_save_checkpoint", "save")


def sample_counts(plan: Json) -> tuple[int, int]:
    """For training and for evaluation."""
    training, ranks = plan["training"], world_size(plan)
    per_step = training["micro_batch"] * training["grad_accum"]
    return STEPS * per_step * ranks, EVALUATION_BATCHES * plan["workload"]["eval_batch"] * ranks


def load_with_arguments(plan: Json, folder: Path, make_arguments: Callable[..., Any]) -> tuple[torch.nn.Module, Any]:
    """Loading is sharded only when the arguments exist before the model does."""
    options = trainer_arguments(plan) | {
        "parallelism_config": parallelism.mesh(plan),
        "output_dir": str(folder / "output"),
    }
    arguments = make_arguments(**options) if plan["strategy"].get("sharded_load") else None
    model = models.load(plan, folder, **parallelism.loading_options(plan))
    stand_ins.route_evenly(model)
    return model, arguments or make_arguments(**options)


def make_trainer(plan: Json, folder: Path) -> transformers.Trainer:
    model, arguments = load_with_arguments(plan, folder, transformers.TrainingArguments)
    tokens = torch.ones(plan["training"]["seq_len"], dtype=torch.long)
    sample = {"input_ids": tokens, "attention_mask": tokens, "labels": tokens}
    if parallelism.uses_ulysses(plan):
        sample = {"input_ids": tokens, "position_ids": torch.arange(len(tokens)), "labels": tokens}
    train, evaluate = ([sample] * count for count in sample_counts(plan))
    return transformers.Trainer(model, arguments, train_dataset=train, eval_dataset=evaluate or None)


def train(trainer: transformers.Trainer, meter: Meter) -> None:
    mark_phases(trainer, meter)
    meter.begin("init")
    trainer.train()
