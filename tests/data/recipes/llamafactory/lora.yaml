### model
model_name_or_path: Qwen/Qwen2.5-7B-Instruct

### method
stage: sft
do_train: true
finetuning_type: lora  # or full
lora_rank: 16
lora_target: all

### dataset
dataset: tickets
template: qwen
cutoff_len: 4096

### train
output_dir: saves/tickets
per_device_train_batch_size: 2
gradient_accumulation_steps: 8
learning_rate: 1.0e-4
num_train_epochs: 2.5
warmup_ratio: 0.1
bf16: true
# val_size: 0.1
