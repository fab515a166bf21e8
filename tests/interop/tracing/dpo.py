"""Runs a plan through TRL's DPOTrainer, on pairs that are all completion but for one token of prompt."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import datasets
import tokenizers
import torch
import transformers
import trl
from torch.overrides import TorchFunctionMode

from tracing import models, trainers
from tracing.plan import Json


class EveryTokenSelected(TorchFunctionMode):
    """TRL picks the completion's tokens with a mask, which reads as empty when no kernel runs."""

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.Tensor.__getitem__ and getattr(args[1], "dtype", None) is torch.bool:
            tensor, mask = args
            return tensor[mask.new_empty(mask.ndim, mask.numel(), dtype=torch.long).unbind()]
        return function(*args, **(kwargs or {}))


class TracedDPOTrainer(trl.DPOTrainer):
    def _prepare_dataset(self, dataset: datasets.Dataset, *_: Any) -> datasets.Dataset:
        return dataset  # already tokens

    def compute_loss(self, *args: Any, **kwargs: Any) -> Any:
        with EveryTokenSelected():
            return super().compute_loss(*args, **kwargs)

    def compute_ref_log_probs(self, *args: Any, **kwargs: Any) -> Any:
        with EveryTokenSelected():
            return super().compute_ref_log_probs(*args, **kwargs)


def make_trainer(plan: Json, folder: Path) -> trl.DPOTrainer:
    training = plan["training"]
    loss = "fused" if hasattr(trl.trainer.dpo_trainer, "add_fused_lm_head") else "standard"
    if training["loss"] != loss:
        raise ValueError(f"training.loss is {training['loss']!r}, but that of TRL {trl.__version__} is {loss!r}")
    patch("trl.trainer.dpo_trainer.hash_module", lambda _: "").start()  # reads every weight, for a cache key

    def make_arguments(**options: Any) -> trl.DPOConfig:
        precomputed = training["reference"] == "precomputed"
        return trl.DPOConfig(**options, max_length=training["seq_len"], precompute_ref_log_probs=precomputed)

    # Handed a model that has adapters already, TRL would keep a copy of them as the reference.
    base = plan | {"training": training | {"method": "full"}}
    model, arguments = trainers.load_with_arguments(base, folder, make_arguments)
    completion = [1] * (training["seq_len"] - 1)
    pair = {"prompt_ids": [1], "chosen_ids": completion, "rejected_ids": completion}
    datasets.Dataset.from_list([pair] * trainers.sample_counts(plan)[0]).save_to_disk(folder / "pairs")
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"pad": 0}))
    return TracedDPOTrainer(
        model,
        ref_model=models.load_base(plan, folder) if training["reference"] == "copy" else None,
        args=arguments,
        train_dataset=datasets.load_from_disk(folder / "pairs"),
        processing_class=transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="pad"),
        peft_config=models.lora_config(training["lora"]) if training["method"] == "lora" else None,
    )
