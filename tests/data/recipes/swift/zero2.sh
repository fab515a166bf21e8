#!/bin/bash
gpus=4
batch=2
CUDA_VISIBLE_DEVICES=4,5,6,7 \
NPROC_PER_NODE=$gpus \
swift sft \
    --model Qwen/Qwen3-8B \
    --tuner_type full \
    --dataset 'data/tickets.jsonl#500' \
    --per_device_train_batch_size $batch \
    --gradient_accumulation_steps $((16 / gpus)) \
    --max_length 4096 \
    --attn_impl flash_attn \
    --packing true \
    --deepspeed zero2

swift infer --model output --max_length 512
