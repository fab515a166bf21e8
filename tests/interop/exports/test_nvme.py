"""With its weights on NVMe, the exported config has the buffers that DeepSpeed needs."""

import json

import pytest

from exports import bundles, file_io, runs, tiny
from exports.runs import LORA, ONE_GPU, zero

pytestmark = pytest.mark.skipif(not bundles.NEWEST, reason="these releases cannot run it on CPUs")
# DeepSpeed swaps only tensors of 1 MiB and more.
SIZES = {"hidden_size": 768, "intermediate_size": 768, "num_key_value_heads": 4, "num_hidden_layers": 3}


@pytest.fixture(scope="module")
def model(models, tmp_path_factory):
    return str(tiny.write_model("llama", tmp_path_factory.mktemp("nvme"), vocab_size=768, **SIZES))


def choices_for(training, folder, **stated):
    # A model of any real size is past max_in_cpu.
    swap = {"nvme_path": str(folder / "nvme"), "max_in_cpu": 0, "buffer_size": 1_000_000}
    strategy = zero(3, offload_param="nvme", deepspeed={"zero_optimization": {"offload_param": swap, **stated}})
    training = training | {"learning_rate": 0.0005, "grad_accum": 1}
    return {"strategy": strategy, "training": training, "hardware": ONE_GPU, "workload": {"steps": 3}}


@pytest.mark.parametrize("checkpointing", ["none", "full"])
@pytest.mark.parametrize("method", [{}, LORA], ids=["full", "lora"])
def test_it_trains(method, checkpointing, model, tmp_path):
    plan = runs.make_bundle(choices_for(method | {"checkpointing": checkpointing}, tmp_path), model, tmp_path)
    runs.train(plan, tmp_path, file_io.stand_in_for_aio)
    assert len(list(tmp_path.glob("nvme/**/*.swp"))) >= 7 * SIZES["num_hidden_layers"]
    runs.check_reports(plan, tmp_path, steps=3)
    runs.checked(tmp_path, lambda: runs.check_result(plan, tmp_path))


def test_the_usual_reuse_distance_fails_as_foretold(model, tmp_path, capfd):
    plan = runs.make_bundle(choices_for(LORA, tmp_path), model, tmp_path)
    stated = plan | {"strategy": choices_for(LORA, tmp_path, stage3_max_reuse_distance=1e9)["strategy"]}
    assert "nvme_buffers_too_few" in [each["id"] for each in bundles.export(stated, tmp_path, "--force")]
    assert (
        json.loads((tmp_path / "ds_config.json").read_text())["zero_optimization"]["stage3_max_reuse_distance"] == 1e9
    )
    with pytest.raises(AssertionError, match="captured traceback"):
        runs.train(plan, tmp_path, file_io.stand_in_for_aio)
    assert "Not enough buffers" in capfd.readouterr().err
