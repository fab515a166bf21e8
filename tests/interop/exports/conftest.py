import gc
import os

# Before the frameworks are imported. A forked process cannot use threads that its parent has started.
os.environ.update(
    CUDA_VISIBLE_DEVICES="",
    DS_ACCELERATOR="cpu",
    HF_DEACTIVATE_ASYNC_LOAD="1",
    HF_HUB_OFFLINE="1",
    OMP_NUM_THREADS="1",
    TOKENIZERS_PARALLELISM="false",
    TQDM_DISABLE="1",
)

import datasets
import peft
import pytest
import transformers
import trl

from exports import tiny


def warm_up(model):
    """What the frameworks import and cache on first use, once for all the forks."""
    _ = transformers.Trainer, transformers.HfArgumentParser, trl.DPOTrainer
    transformers.AutoTokenizer.from_pretrained(model)
    loaded = transformers.AutoModelForCausalLM.from_pretrained(model)
    peft.get_peft_model(loaded, peft.LoraConfig(target_modules=["q_proj"]))


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The folders of the two tiny models that most tests use."""
    folder = tmp_path_factory.mktemp("models")
    os.environ["HF_DATASETS_CACHE"] = str(folder / "datasets")
    datasets.config.HF_DATASETS_CACHE = folder / "datasets"
    folders = {family: str(tiny.write_model(family, folder / family)) for family in ("llama", "mixtral")}
    for model in folders.values():
        warm_up(model)
    gc.freeze()  # or each fork's collector would touch, and so copy, every page
    return folders
