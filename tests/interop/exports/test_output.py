"""With the default save settings, what a run leaves on the disk is what was estimated, and a killed run goes on."""

import fcntl
import json
import os
import random
import shutil
from unittest.mock import patch

import accelerate
import pytest
import safetensors.torch
import torch

from exports import bundles, runs, tiny
from exports.runs import DPO, LOOP, LORA, ONE_GPU, case, zero

FSDP2 = {"engine": "fsdp2"}
WIDE_LORA = {"method": "lora", "lora": {"targets": "all-linear", "rank": 64}}
SAMPLES = 8
EPOCHS = 2


@pytest.fixture(scope="module")
def wide_model(models, tmp_path_factory):
    """Large enough that the small files beside the weights do not count."""
    return str(tiny.write_model("llama", tmp_path_factory.mktemp("wide"), hidden_size=256, intermediate_size=768))


@pytest.mark.parametrize(
    "choices",
    [
        *(
            case(f"{name}-{method}", strategy, training, newest=name == "fsdp2")
            for name, strategy in {"ddp": None, "zero2": zero(2), "zero3": zero(3), "fsdp2": FSDP2}.items()
            for method, training in {"full": {}, "lora": WIDE_LORA}.items()
        ),
        case("qlora", None, WIDE_LORA | {"weights": "nf4"}, hardware=ONE_GPU, newest=True),
        case("tensor-parallel", {"engine": "ddp", "tensor_parallel": 2}, newest=True),
        case("fsdp2-whole", FSDP2 | {"fsdp": {"fsdp_state_dict_type": "FULL_STATE_DICT"}}, newest=True),
        case("loop-ddp", software=LOOP),
        case("loop-ddp-lora", None, WIDE_LORA, software=LOOP),
        case("loop-zero3", zero(3), software=LOOP),
    ],
)
def test_the_disk_holds_what_was_estimated(choices, wide_model, tmp_path):
    choices = choices | {"workload": {"samples": SAMPLES, "epochs": EPOCHS}}
    choices["training"] = choices["training"] | {"learning_rate": 0.001}
    plan = runs.make_bundle(choices, wide_model, tmp_path, ["b c b c"] * SAMPLES)
    runs.train(plan, tmp_path)
    runs.checked(tmp_path, lambda: runs.check_result(plan, tmp_path))
    assert len(list(tmp_path.glob("output/checkpoint-*"))) == EPOCHS
    written = sum(file.stat().st_size for file in tmp_path.glob("output/**/*") if file.is_file())
    estimated = bundles.headroom(plan, "estimate")["disk"]["peak_bytes"]
    print(f"written / estimated: {written / estimated:.3f}")
    assert written == pytest.approx(estimated, rel=0.1)


@pytest.mark.parametrize(("family", "tied"), [("llama", True), ("mixtral", False)])
def test_zero3_saves_piece_by_piece(family, tied, models, tmp_path):
    """With nothing learned, each weight must come back as it was, under the name that it had."""
    model = tiny.write_model(family, tmp_path / "model", tie_word_embeddings=tied)
    plan = runs.make_bundle({"strategy": zero(3), "training": {"learning_rate": 0}}, str(model), tmp_path)
    loader = tmp_path / "load_model.py"
    loader.write_text(loader.read_text().replace("file_bytes=2000000000", "file_bytes=10000"))
    runs.train(plan, tmp_path)
    files = list(tmp_path.glob("output/*.safetensors"))
    assert len(files) > 2
    saved = {name: each for file in files for name, each in safetensors.torch.load_file(file).items()}
    given = safetensors.torch.load_file(model / "model.safetensors")
    torch.testing.assert_close(saved, given, check_dtype=False, rtol=0.01, atol=0)
    runs.checked(tmp_path, lambda: runs.load_result(plan, tmp_path / "output"))


def die_in_micro_batch(number):
    backward, calls = accelerate.Accelerator.backward, iter(range(1, number))

    def dying(*args, **options):
        if next(calls, None) is None:
            os.kill(os.getpid(), 9)
        backward(*args, **options)

    patch.object(accelerate.Accelerator, "backward", dying).start()


def kill_and_restart(plan, folder, micro_batch):
    with pytest.raises(AssertionError, match="captured traceback"):
        runs.train(plan, folder, lambda: die_in_micro_batch(micro_batch))
    assert not (folder / "rank-0.json").exists()
    runs.train(plan, folder)


def varied_answers(count):
    words = random.Random(1)
    return [" ".join(words.choices("abc", k=words.randint(2, 8))) for _ in range(count)]


@pytest.mark.parametrize(
    "choices",
    [
        case("ddp"),
        case("ddp-mixture", model="mixtral"),
        case("ddp-lora", None, LORA),
        case("zero2", zero(2)),
        case("zero3", zero(3)),
        case("zero3-lora", zero(3), LORA),
        case("fsdp2", FSDP2, newest=True),
        case("fsdp2-lora", FSDP2, LORA, newest=True),
        case("tensor-parallel", {"engine": "ddp", "tensor_parallel": 2}, newest=True),
        case("step-in-backward", None, {"optimizer_in_backward": True, "grad_accum": 1}, hardware=ONE_GPU),
        case("dpo", None, DPO),
        case("loop-ddp", software=LOOP),
        case("loop-ddp-lora", None, LORA, software=LOOP),
        case("loop-zero3", zero(3), software=LOOP),
    ],
)
def test_a_killed_run_ends_as_an_unbroken_one(choices, models, tmp_path):
    """The run asks for no checkpoint before its end, so it goes on from the one that the script keeps for this."""
    steps = 4
    choices = choices | {"workload": {"steps": steps}, "launch": {"args": ["--resume_minutes", "1e-9"]}}
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    for folder in whole, broken:
        plan = runs.make_bundle(choices, models[choices.get("model", "llama")], folder, varied_answers(24))
    accumulation = plan["training"]["grad_accum"]
    runs.train(plan, whole)
    kill_and_restart(plan, broken, accumulation + 1)

    assert runs.losses(broken) == pytest.approx(runs.losses(whole)[accumulation:], rel=1e-3)
    assert [each.name for each in broken.glob("output/**/checkpoint-*")] == [f"checkpoint-{steps}"]

    def same_weights():
        first, second = (runs.load_result(plan, folder / "output").state_dict() for folder in (whole, broken))
        torch.testing.assert_close(first, second, rtol=0.02, atol=1e-3)

    runs.checked(tmp_path, same_weights)


def one_gpu_bundle(models, folder, **workload):
    choices = {"strategy": {"engine": "ddp"}, "training": {}, "hardware": ONE_GPU, "workload": workload}
    return runs.make_bundle(choices, models["llama"], folder)


def test_a_half_written_checkpoint_is_passed_over(models, tmp_path):
    plan = one_gpu_bundle(models, tmp_path, steps=4, save_every_steps=1)
    with pytest.raises(AssertionError, match="captured traceback"):
        runs.train(plan, tmp_path, lambda: die_in_micro_batch(2 * runs.ACCUMULATION + 1))
    (tmp_path / "output/checkpoint-2/trainer_state.json").write_text('{"global_st')
    runs.train(plan, tmp_path)
    assert len(runs.losses(tmp_path)) == 3 * runs.ACCUMULATION
    assert len(list(tmp_path.glob("output/checkpoint-*"))) == 4


def test_a_run_that_still_writes_keeps_its_folder(models, tmp_path, capfd):
    plan = one_gpu_bundle(models, tmp_path)
    (tmp_path / "output").mkdir()
    with (tmp_path / "output/.lock").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with pytest.raises(AssertionError, match="captured traceback"):
            runs.train(plan, tmp_path)
    assert "Another run is still writing" in capfd.readouterr().err


@pytest.mark.parametrize("flaw", [{"temperature": 0.9, "top_p": 0.6}, {"num_beams": 1, "length_penalty": 2.0}])
def test_a_generation_config_that_cannot_be_saved(flaw, models, tmp_path):
    model = tiny.write_model("llama", tmp_path / "model")
    (model / "generation_config.json").write_text(json.dumps({"eos_token_id": 2, "do_sample": False, **flaw}))
    plan = runs.make_bundle({"strategy": {"engine": "ddp"}, "training": {}, "hardware": ONE_GPU}, str(model), tmp_path)
    runs.train(plan, tmp_path)
    runs.checked(tmp_path, lambda: runs.check_result(plan, tmp_path))
    assert json.loads((tmp_path / "output/generation_config.json").read_text())["eos_token_id"] == [
        2,
        tiny.WORDS.index("<end>"),
    ]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("change", ["nothing", "the data", "the record"])
def test_a_second_start_leaves_the_results_alone(change, models, tmp_path, capfd):
    plan = one_gpu_bundle(models, tmp_path)
    runs.train(plan, tmp_path)
    if change == "the data":
        (tmp_path / "data.jsonl").write_text(json.dumps(runs.sample("c c", pair=False)))
    elif change == "the record":  # as after some other script's run
        (tmp_path / "output/run.json").unlink()
    before = contents(tmp_path / "output")
    if change == "nothing":
        runs.train(plan, tmp_path)
        assert "This run has finished" in capfd.readouterr().out
    else:
        with pytest.raises(AssertionError, match="captured traceback"):
            runs.train(plan, tmp_path)
        said = capfd.readouterr().err
        assert "holds the results of another run" in said
        assert "--resume_from_checkpoint" not in said  # that run has no steps left
    assert contents(tmp_path / "output") == before


@pytest.mark.parametrize("software", [{}, LOOP])
def test_only_a_stated_limit_deletes(software, models, tmp_path):
    choices = {"strategy": {"engine": "ddp"}, "training": {}, "hardware": ONE_GPU, "software": software}
    for limit, left in ({}, [1, 2, 3]), ({"keep_checkpoints": 2}, [2, 3]):
        workload = {"steps": 3, "save_every_steps": 1, **limit}
        plan = runs.make_bundle(choices | {"workload": workload}, models["llama"], tmp_path / "run")
        runs.train(plan, tmp_path / "run")
        assert sorted(each.name for each in tmp_path.glob("run/output/checkpoint-*")) == [
            f"checkpoint-{n}" for n in left
        ]
        shutil.rmtree(tmp_path / "run")
