"""A hand-written training loop on one GPU. It does not clip gradients."""

from pathlib import Path

import torch

from tracing import models, stand_ins
from tracing.arguments import LOOP_OPTIMIZERS, STEPS
from tracing.meter import Meter
from tracing.plan import Json


def step_in_backward(parameter: torch.Tensor, optimizer: torch.optim.Optimizer) -> None:
    def step(_: torch.Tensor) -> None:
        optimizer.step()
        optimizer.zero_grad()

    parameter.register_post_accumulate_grad_hook(step)


def micro_step(model: torch.nn.Module, plan: Json, meter: Meter) -> None:
    training = plan["training"]
    size = training["micro_batch"], training["seq_len"]
    meter.begin("forward")
    batch = {key: torch.ones(size, dtype=torch.long).cuda() for key in ("input_ids", "attention_mask", "labels")}
    with torch.autocast("cuda", models.DTYPES[training["precision"]], enabled=training["autocast"]):
        outputs = model(**batch, use_cache=training["use_cache"])
    loss = outputs.loss
    if not plan["software"]["keeps_logits"]:
        del outputs
    meter.begin("backward")
    loss.backward()


def train(plan: Json, folder: Path, meter: Meter) -> None:
    training = plan["training"]
    if training["optimizer"] not in LOOP_OPTIMIZERS:
        raise ValueError(f"training.optimizer must be one of {list(LOOP_OPTIMIZERS)} in a loop")
    model = models.load(plan, folder).cuda().train()
    stand_ins.route_evenly(model)
    if training["checkpointing"] != "none":
        model.activation_checkpointing_enable(offload=training["checkpointing"] == "offload")
    make_optimizer = LOOP_OPTIMIZERS[training["optimizer"]]
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = make_optimizer(parameters, lr=1e-5)
    if training["optimizer_in_backward"]:  # `optimizer` then never sees a gradient, and keeps no state
        for parameter in parameters:
            step_in_backward(parameter, make_optimizer([parameter], lr=1e-5))
    for _ in range(STEPS):
        for _ in range(training["grad_accum"]):
            micro_step(model, plan, meter)
        meter.begin("step")
        optimizer.step()
        optimizer.zero_grad()
