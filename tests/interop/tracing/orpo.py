"""Runs a plan through TRL's ORPOTrainer, on pairs of the full length."""

from pathlib import Path
from typing import Any
from unittest.mock import patch

import datasets
import tokenizers
import transformers
from trl.experimental.orpo import ORPOConfig, ORPOTrainer

from tracing import trainers
from tracing.plan import Json


def make_trainer(plan: Json, folder: Path) -> ORPOTrainer:
    length = plan["training"]["seq_len"]
    for method in "map", "filter":  # the pairs are tokens already
        patch.object(datasets.Dataset, method, lambda dataset, *_, **__: dataset).start()

    def make_arguments(**options: Any) -> ORPOConfig:
        return ORPOConfig(**options, max_length=length, remove_unused_columns=False)

    model, arguments = trainers.load_with_arguments(plan, folder, make_arguments)
    fields = "input_ids", "attention_mask", "labels"
    pair = {f"{answer}_{field}": [1] * length for answer in ("chosen", "rejected") for field in fields}
    train, evaluate = (datasets.Dataset.from_list([pair] * count) for count in trainers.sample_counts(plan))
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"pad": 0}))
    return ORPOTrainer(
        model,
        args=arguments,
        train_dataset=train,
        eval_dataset=evaluate if len(evaluate) else None,
        processing_class=transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="pad"),
    )
