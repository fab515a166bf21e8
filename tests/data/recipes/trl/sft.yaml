model_name_or_path: Qwen/Qwen3-4B
dataset_name: tickets
dtype: bfloat16
packing: true
attn_implementation: flash_attention_2
per_device_train_batch_size: 4
output_dir: out
