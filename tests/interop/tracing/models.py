"""Loads a plan's model as a training script does, from a checkpoint of zeros."""

import json
import os
import struct
from pathlib import Path

import peft
import torch
import transformers

from tracing.plan import Json

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
SAFETENSORS_DTYPES = {torch.float32: "F32", torch.float16: "F16", torch.bfloat16: "BF16", torch.int64: "I64"}
FILE_BYTES = 4 * 10**9  # Linux refuses to map one file that is larger than its memory
EXPERTS = {"eager": "eager", "grouped": "grouped_mm"}


def loaded_dtype(training: Json) -> torch.dtype:
    """Of the weights that are not quantised."""
    return DTYPES.get(training["weights"], DTYPES[training["precision"]])


def build_on_meta(shape: Json, dtype: torch.dtype) -> transformers.PreTrainedModel:
    with torch.device("meta"):
        return transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(**shape), dtype=dtype)


def write_zeros(tensors: dict[str, torch.Tensor], file: Path) -> None:
    """A sparse safetensors file, so any size is written at once."""
    header: Json = {"__metadata__": {"format": "pt"}}
    size = 0
    for name, tensor in tensors.items():
        offsets = [size, size + tensor.nbytes]
        header[name] = {"dtype": SAFETENSORS_DTYPES[tensor.dtype], "shape": tensor.shape, "data_offsets": offsets}
        size += tensor.nbytes
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    file.write_bytes(struct.pack("<Q", len(text)) + text)
    os.truncate(file, file.stat().st_size + size)


def write_blank_checkpoint(plan: Json, folder: Path) -> None:
    """It has the config's dtype, or else the one that it is loaded in."""
    stored = plan["model"].get("dtype")
    model = build_on_meta(plan["model"], getattr(torch, stored) if stored else loaded_dtype(plan["training"]))
    model.config.save_pretrained(folder)
    files: dict[str, dict[str, torch.Tensor]] = {}
    size = 0
    for name, tensor in model.state_dict().items():
        if name not in model.all_tied_weights_keys:
            files.setdefault(f"model-{size // FILE_BYTES}.safetensors", {})[name] = tensor
            size += tensor.nbytes
    for file, tensors in files.items():
        write_zeros(tensors, folder / file)
    index = {"metadata": {}, "weight_map": {name: file for file, tensors in files.items() for name in tensors}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def load_base(plan: Json, folder: Path, **options: object) -> transformers.PreTrainedModel:
    training = plan["training"]
    if "experts" in training:
        options["experts_implementation"] = EXPERTS[training["experts"]]
    if training["weights"] == "nf4":
        options["quantization_config"] = transformers.BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_compute_dtype=DTYPES[training["precision"]],
            bnb_4bit_use_double_quant=training.get("double_quant", False),
        )
    return transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=loaded_dtype(training), attn_implementation=training["attention"], use_kernels=False, **options
    )


def lora_config(lora: Json) -> peft.LoraConfig:
    return peft.LoraConfig(
        task_type="CAUSAL_LM",
        r=lora["rank"],
        target_modules=lora.get("targets"),
        lora_dropout=lora.get("dropout", 0.0),
        modules_to_save=lora.get("also_train") or None,
    )


def add_adapters(model: transformers.PreTrainedModel, lora: Json) -> peft.PeftModel:
    return peft.get_peft_model(model, lora_config(lora), autocast_adapter_dtype=lora.get("dtype", "fp32") == "fp32")


def load(plan: Json, folder: Path, **options: object) -> torch.nn.Module:
    training = plan["training"]
    model = load_base(plan, folder, **options)
    if training["kbit_upcast"]:
        model = peft.prepare_model_for_kbit_training(model, use_gradient_checkpointing=False)
    return add_adapters(model, training["lora"]) if training["method"] == "lora" else model


def count_parameters(shape: Json, lora: Json | None = None) -> int:
    """Those that train: all of them, or the adapters'."""
    model = build_on_meta(shape, torch.bfloat16)
    if lora:
        with torch.device("meta"):
            model = add_adapters(model, lora)
    return sum(parameter.numel() for parameter in model.parameters() if parameter.requires_grad)


def count_with_towers(shape: Json) -> int | None:
    """The parameters of a multimodal model, its vision and audio towers included."""
    if "text_config" not in shape:
        return None
    with torch.device("meta"):
        model = transformers.AutoModelForImageTextToText.from_config(transformers.AutoConfig.for_model(**shape))
    return sum(parameter.numel() for parameter in model.parameters())
