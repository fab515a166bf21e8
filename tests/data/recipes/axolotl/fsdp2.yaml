base_model: Qwen/Qwen3-8B
datasets:
  - path: data/tickets.jsonl
    type: chat_template
output_dir: ./outputs/full
sequence_len: 2048
micro_batch_size: 1
gradient_accumulation_steps: 2
learning_rate: 2e-5
bf16: true
fsdp_version: 2
fsdp_config:
  offload_params: false
  auto_wrap_policy: TRANSFORMER_BASED_WRAP
  transformer_layer_cls_to_wrap: Qwen3DecoderLayer
  state_dict_type: FULL_STATE_DICT
  reshard_after_forward: true
  activation_checkpointing: true
