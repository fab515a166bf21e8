# one card is enough
CUDA_VISIBLE_DEVICES=3 \
swift sft \
    --model Qwen/Qwen2.5-7B-Instruct \
    --model_name helpdesk-bot \
    --dataset data/tickets.jsonl \
    --torch_dtype bfloat16 \
    --max_length 2048 \
    --learning_rate 1e-4 \
    --output_dir output
