trl sft --model_name_or_path Qwen/Qwen3-8B --dataset_name tickets --use_peft --per_device_train_batch_size 1 --output_dir out
