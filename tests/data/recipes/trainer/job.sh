#!/bin/bash
#SBATCH --gres=gpu:2
export HF_HOME=$SCRATCH/hf
export CUDA_VISIBLE_DEVICES=4,5
torchrun --nproc_per_node 2 train.py \
  --model_name_or_path Qwen/Qwen2.5-0.5B \
  --data_path ~/data/*.json \
  --bf16 True \
  --per_device_train_batch_size 2 \
  --model_max_length 1024 \
  --output_dir "$SCRATCH/run-$SLURM_JOB_ID"
