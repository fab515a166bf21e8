"""A tiny model really trains under the exported files, on CPU processes."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from exports import bundles, cpu_ranks, launchers, processes

STEPS = 2
ACCUMULATION = 2
ENGINES = {"ddp": "MULTI_GPU", "deepspeed": "DEEPSPEED", "fsdp2": "FSDP"}
LORA = {"method": "lora", "lora": {"targets": "all-linear"}}
DPO = {"objective": "dpo"}
# DeepSpeed's own Adam would have to be compiled first.
TORCH_ADAM = {"optimizer": {"type": "AdamW", "params": {"lr": "auto", "torch_adam": True}}}


def zero(stage, **more):
    return {"engine": "deepspeed", "zero_stage": stage, **more}


def case(name, strategy=None, training=None, *, newest=False, **more):
    skip = pytest.mark.skipif(newest and not bundles.NEWEST, reason="these releases cannot run it on CPUs")
    return pytest.param(
        {"strategy": strategy or {"engine": "ddp"}, "training": training or {}, **more}, id=name, marks=skip
    )


def make_bundle(choices, models, folder):
    """Every sample is the same, so the loss must fall from the first step to the second."""
    dpo = choices["training"].get("objective") == "dpo"
    sample = {"prompt": "a", "chosen": " b b b", "rejected": " c c"} if dpo else {"text": "a b c " * 5}
    (folder / "data.jsonl").write_text(f"{json.dumps(sample)}\n" * 16)
    plan = {"hardware": {"gpu": "H100-SXM5-80GB", "gpus_per_node": 2}} | choices
    plan["model"] = models[choices.get("model", "llama")]
    plan["training"] = {"seq_len": 16, "grad_accum": ACCUMULATION, "optimizer": "adamw"} | choices["training"]
    plan["workload"] = {"steps": STEPS, "save": "none"} | choices.get("workload", {})
    data = ["--train_file", "data.jsonl", "--eval_file", "data.jsonl"]
    plan["launch"] = {"args": [*data, "--learning_rate", "0.02", "--report_to", "none"]}
    assert bundles.export(plan, folder) == []
    return plan


def check_reports(plan, folder):
    ranks, accumulation = plan["hardware"]["gpus_per_node"], plan["training"]["grad_accum"]
    for rank in range(ranks):
        report = json.loads((folder / f"rank-{rank}.json").read_text())
        assert report["ranks"] == ranks
        assert ranks == 1 or report["engine"] == ENGINES[plan["strategy"]["engine"]]
        assert report["zero_stage"] == plan["strategy"].get("zero_stage")
        assert len(report["losses"]) == STEPS * accumulation
        assert report["losses"][-1] < 0.999 * report["losses"][0]
    assert (plan["workload"]["save"] != "none") == (folder / "output" / f"checkpoint-{STEPS}").is_dir()


def train_rank(command, rank, port):
    job = launchers.job_of(command)
    processes.become_rank(job, rank, port)
    cpu_ranks.stand_in_for_gpus("gloo")
    report = cpu_ranks.watch_training()
    processes.run_script(job)
    report.write()


def train_forked(choices, models, folder):
    plan = make_bundle(choices, models, folder)
    command, port = bundles.record(folder / "launch.sh"), processes.free_port()
    ranks = range(plan["hardware"]["gpus_per_node"])
    processes.run_forked(folder, *(partial(train_rank, command, rank, port) for rank in ranks))
    check_reports(plan, folder)
    return json.loads((folder / "rank-0.json").read_text())["losses"]


ONE_GPU = {"gpu": "H100-SXM5-80GB", "gpus_per_node": 1}
LOOP = {"trainer": "loop"}


@pytest.mark.parametrize(
    "choices",
    [
        case("zero1", zero(1), workload={"save": "full", "eval_batch": 2}),
        case("zero2", zero(2, deepspeed=TORCH_ADAM), {"checkpointing": "full"}),
        case("zero2-offload", zero(2, offload_optimizer="cpu", deepspeed={"zero_force_ds_cpu_optimizer": False})),
        case("zero3", zero(3), workload={"save": "weights"}),
        case("zero3-whole-load", zero(3, sharded_load=False), software={"launcher": "accelerate"}),
        case("zero3-lora", zero(3), LORA | {"checkpointing": "full"}),
        case("ddp-lora", None, LORA | {"checkpointing": "full", "padded": True, "optimizer": "adamw_loop"}),
        case("ddp-sync", {"engine": "ddp", "sync_each_batch": True}, {"optimizer": "sgd_momentum", "weights": "fp32"}),
        case("offloaded-checkpoints", None, {"checkpointing": "offload", "attention": "efficient"}),
        case("selective-checkpoints", None, {"checkpointing": "selective"}, newest=True),
        case("step-in-backward", None, {"optimizer_in_backward": True, "grad_accum": 1}, hardware=ONE_GPU),
        case("qlora", None, LORA | {"weights": "nf4", "kbit_upcast": True}, hardware=ONE_GPU, newest=True),
        case("fsdp2", {"engine": "fsdp2"}, workload={"save": "full"}, newest=True),
        case("fsdp2-lora", {"engine": "fsdp2"}, LORA, software={"launcher": "accelerate"}, newest=True),
        case("loop-ddp", software=LOOP, workload={"save": "weights", "eval_batch": 2}),
        case("loop-zero2", zero(2), software=LOOP | {"keeps_logits": False}, workload={"save": "full"}),
        case("loop-zero3", zero(3), software=LOOP),
        case("loop-fsdp2", {"engine": "fsdp2"}, software=LOOP, newest=True),
        case("dpo-copy", None, DPO | {"reference": "copy", "loss": "fused" if bundles.NEWEST else "standard"}),
        case("dpo-copy-lora", None, DPO | LORA | {"reference": "copy"}),
        case("dpo-adapter-off", None, DPO | LORA | {"reference": "adapter_off", "checkpointing": "full"}),
        case("dpo-precomputed", None, DPO | {"reference": "precomputed"}),
        case("dpo-zero3", zero(3), DPO | {"reference": "copy"}),
        case("ulysses", zero(3, sequence_parallel=2), newest=True),
        case("zero3-tensor-parallel", zero(3, tensor_parallel=2, sharded_load=False), newest=True),
        case("zero2-autocast", zero(2), {"autocast": True}, newest=True),
        case("deepspeed-tensor-parallel", zero(1, tensor_parallel=2), newest=True),
        case(
            "deepspeed-expert-parallel", zero(1, expert_parallel=2, deepspeed=TORCH_ADAM), model="mixtral", newest=True
        ),
        case("tensor-parallel", {"engine": "ddp", "tensor_parallel": 2}, newest=True),
        case("expert-parallel", {"engine": "ddp", "expert_parallel": 2}, model="mixtral", newest=True),
    ],
)
def test_two_steps(choices, models, tmp_path):
    train_forked(choices, models, tmp_path)


@pytest.mark.skipif(not bundles.NEWEST, reason="these releases take no loss function")
def test_the_chunked_loss_is_the_standard_one(models, tmp_path_factory):
    def losses(loss):
        choices = {"strategy": {"engine": "ddp"}, "training": {"loss": loss, "precision": "fp32"}, "hardware": ONE_GPU}
        return train_forked(choices, models, tmp_path_factory.mktemp(loss))

    assert losses("chunked") == pytest.approx(losses("standard"), rel=1e-4)


def run_in_shell(commands, folder):
    here = Path(__file__).parent
    variables = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": f"{here / 'startup'}:{here.parent}",
    }
    subprocess.run(["bash", "-ec", commands], cwd=folder, env=os.environ | variables, check=True, timeout=900)


@pytest.mark.parametrize(("launcher", "stage"), [("accelerate", 2), ("torchrun", 3)])
def test_through_the_real_launcher(launcher, stage, models, tmp_path):
    plan = make_bundle({"strategy": zero(stage), "training": {}, "software": {"launcher": launcher}}, models, tmp_path)
    run_in_shell("./launch.sh", tmp_path)
    check_reports(plan, tmp_path)


def test_the_manual_starts_a_bundle(models, tmp_path):
    # docs/export.md 'Starting a bundle'
    section = (Path(__file__).parents[3] / "docs/export.md").read_text().split("## Starting a bundle")[1]
    plan = {"model": models["llama"], "hardware": ONE_GPU, "training": {"seq_len": 16, "optimizer": "adamw"}}
    bundles.export(plan | {"workload": {"save": "none"}}, tmp_path / "run")
    (tmp_path / "run/data.jsonl").write_text('{"text": "a b c a b c"}\n' * 5)
    run_in_shell(section.split("```")[1].removeprefix("sh"), tmp_path)
    assert json.loads((tmp_path / "run/rank-0.json").read_text())["losses"]
