model: Qwen/Qwen3-4B
peft_config:
  name: lora
  r: 16
  target_modules: all
dist_config:
  name: fsdp2
train_dataset: data/tickets.yaml
output_dir: outputs/tickets
micro_batch_size: 2
cutoff_len: 1024
