trl dpo \
  --model_name_or_path Qwen/Qwen3-4B \
  --dataset_name pairs \
  --dtype bfloat16 \
  --max_length 2048 \
  --per_device_train_batch_size 2 \
  --learning_rate 5.0e-7 \
  --output_dir out
