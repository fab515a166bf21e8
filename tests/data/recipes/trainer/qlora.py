"""Fine-tunes a model on support tickets."""

import torch
from datasets import load_dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, BitsAndBytesConfig
from trl import SFTConfig, SFTTrainer

MODEL = "Qwen/Qwen3-8B"
LENGTH = 2 * 1024
sizes = {"batch": 2, "rank": 16}
unused = BitsAndBytesConfig(load_in_8bit=True)


def load(name, bits=4):
    quantization = BitsAndBytesConfig(load_in_4bit=bits == 4, bnb_4bit_compute_dtype=torch.bfloat16)
    return AutoModelForCausalLM.from_pretrained(name, quantization_config=quantization, dtype=torch.bfloat16)


common = {"output_dir": "out", "learning_rate": 2e-4}
arguments = SFTConfig(
    per_device_train_batch_size=sizes["batch"],  # what fits
    gradient_accumulation_steps=8,
    max_length=LENGTH,
    bf16=True,
    **common,
)
trainer = SFTTrainer(
    model=load(MODEL),
    args=arguments,
    train_dataset=load_dataset("json", data_files="tickets.jsonl", split="train"),
    peft_config=LoraConfig(r=sizes["rank"], target_modules="all-linear"),
)
trainer.train()
