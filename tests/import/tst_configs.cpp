#include "tests/import/reading.h"
#include "tests/support/testing.h"

using namespace headroom;
using namespace headroom::testing;

class TestConfigs : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void reads_data()
    {
        addReadingColumns();
        QTest::newRow("a ds_config as people keep it")
            << "// ours\n"
               "{ \"train_batch_size\": \"auto\", \"bf16\": {\"enabled\": true},\n"
               "  \"optimizer\": {\"type\": \"AdamW\", \"params\": {\"lr\": 1e-5}}, # kept\n"
               "  \"steps_per_print\": 10,\n"
               "  \"zero_optimization\": {\"stage\": 2, \"cpu_offload\": true, \"reduce_bucket_size\": 5e8,},\n"
               "}"
            << "strategy.zero_stage=2 strategy.offload_optimizer=cpu training.precision=bf16 +deprecated_key "
               "+missing_model +missing_gpu strategy.deepspeed.optimizer.type=AdamW "
               "strategy.deepspeed.steps_per_print=10 strategy.deepspeed.zero_optimization.stage=null "
               "strategy.deepspeed.zero_optimization.cpu_offload=null strategy.deepspeed.bf16=null";
        QTest::newRow("a ds_config in Python")
            << "ds_config = {'train_micro_batch_size_per_gpu': 2, 'fp16': {'enabled': True}, 'gradient_clipping': "
               "clip,\n"
               "  'zero_optimization': {'stage': 3, 'offload_param': {'device': 'cpu', 'pin_memory': False}}}"
            << "strategy.zero_stage=3 strategy.offload_param=cpu strategy.pin_memory=false training.precision=fp16 "
               "training.micro_batch=2";
        QTest::newRow("a ds_config cut short") << "Mine:\n"
                                                  "{\"fp16\": {\"enabled\": true}, \"zero_optimization\": {\"stage\": "
                                                  "3, \"offload_optimizer\": {\"device\": \"cp"
                                               << "strategy.zero_stage=3 +unreadable_config";
        QTest::newRow("two batch sizes give the GPUs")
            << "{\"train_batch_size\": 64, \"train_micro_batch_size_per_gpu\": 2, \"gradient_accumulation_steps\": 4}"
            << "hardware.gpus_per_node=8 strategy.zero_stage=0 -batch_mismatch";
        QTest::newRow("a stage that is none")
            << "{\"zero_optimization\": {\"stage\": 7}}" << "+unusable_value ?strategy.zero_stage";
        QTest::newRow("ZeRO++") << "{\"zero_optimization\": {\"stage\": 3, \"zero_hpz_partition_size\": 8}}"
                                << "+not_modelled";
        QTest::newRow("accelerate with FSDP2")
            << "distributed_type: FSDP\n"
               "fsdp_config:\n"
               "  fsdp_version: 2\n"
               "  fsdp_reshard_after_forward: false\n"
               "  fsdp_activation_checkpointing: true\n"
               "  fsdp_auto_wrap_policy: TRANSFORMER_BASED_WRAP\n"
               "parallelism_config:\n"
               "  parallelism_config_cp_size: 2\n"
               "mixed_precision: 'bf16'\n"
               "num_machines: 2\n"
               "num_processes: 16"
            << "strategy.engine=fsdp2 strategy.sharding=shard_grad_op training.checkpointing=full "
               "strategy.sequence_parallel=2 hardware.nodes=2 hardware.gpus_per_node=8 "
               "strategy.fsdp={fsdp_auto_wrap_policy:TRANSFORMER_BASED_WRAP} -unknown_key";
        QTest::newRow("accelerate without its indentation")
            << "distributed_type: FSDP\nfsdp_config:\nfsdp_offload_params: true\nfsdp_sharding_strategy: "
               "2\nnum_processes: 8"
            << "strategy.offload_param=cpu strategy.sharding=shard_grad_op hardware.gpus_per_node=8 -unknown_key";
        QTest::newRow("accelerate with a typo") << "distributed_type: MULTI_GPU\n"
                                                   "num_procesess: 4"
                                                << "+unknown_key ?hardware.gpus_per_node";
        QTest::newRow("accelerate env")
            << "- `Accelerate` version: 0.33.0\n"
               "- PyTorch version (GPU?): 2.4.0+cu121 (True)\n"
               "- System RAM: 503.51 GB\n"
               "- GPU type: NVIDIA A100 80GB PCIe\n"
               "- `Accelerate` default config:\n"
               "\t- compute_environment: LOCAL_MACHINE\n"
               "\t- distributed_type: DEEPSPEED\n"
               "\t- mixed_precision: bf16\n"
               "\t- num_processes: 4\n"
               "\t- deepspeed_config: {'gradient_accumulation_steps': 2, 'zero3_init_flag': False, 'zero_stage': 3}\n"
               "\t- tpu_env: []"
            << "software.accelerate=0.33.0 software.torch=2.4.0 hardware.host_ram_gib=503.51 "
               "hardware.gpu=A100-PCIE-80GB hardware.gpus_per_node=4 strategy.zero_stage=3 strategy.sharded_load=false "
               "training.grad_accum=2";
        QTest::newRow("LLaMA-Factory")
            << "### model\n"
               "model_name_or_path: meta-llama/Meta-Llama-3-8B-Instruct\n"
               "quantization_bit: 4\n"
               "### method\n"
               "stage: dpo\n"
               "finetuning_type: lora\n"
               "pref_loss: sigmoid  # or orpo\n"
               "deepspeed: examples/deepspeed/ds_z2_config.json\n"
               "cutoff_len: 4096\n"
               "learning_rate: 5.0e-6\n"
               "flash_attn: fa2\n"
               "enable_liger_kernel: true\n"
               "val_size: 0.1\n"
               "per_device_eval_batch_size: 2"
            << "training.weights=nf4 training.double_quant=true training.objective=dpo "
               "training.lora.targets=all-linear strategy.zero_stage=2 training.seq_len=4096 training.attention=flash "
               "training.liger=true training.loss=null workload.eval_batch=2 training.checkpointing=full";
        QTest::newRow("Axolotl")
            << "base_model: NousResearch/Llama-3.2-1B\n"
               "load_in_4bit: true\n"
               "datasets:\n"
               "  - path: a/b\n"
               "    type: alpaca\n"
               "adapter: qlora\n"
               "sequence_len: 2048\n"
               "sample_packing: true\n"
               "lora_r: 32\n"
               "lora_target_modules:\n"
               "  - q_proj\n"
               "  - v_proj\n"
               "lora_modules_to_save: [embed_tokens, lm_head]\n"
               "micro_batch_size: 2\n"
               "num_epochs: 4\n"
               "optimizer: adamw_bnb_8bit\n"
               "bf16: auto\n"
               "fp16:\n"
               "gradient_checkpointing: offload\n"
               "deepspeed:\n"
               "fsdp:\n"
               "  - full_shard\n"
               "  - auto_wrap\n"
               "fsdp_config:\n"
               "  fsdp_offload_params: true\n"
               "special_tokens:\n"
               "  pad_token: \"<|end_of_text|>\""
            << "model=NousResearch/Llama-3.2-1B training.method=lora training.weights=nf4 training.lora.rank=32 "
               "training.lora.targets=[q_proj,v_proj] training.lora.also_train=[embed_tokens,lm_head] "
               "training.padded=false training.optimizer=adamw_8bit training.checkpointing=offload "
               "strategy.engine=fsdp strategy.offload_param=cpu workload.epochs=4 training.precision=null";
        QTest::newRow("Axolotl without an adapter") << "base_model: gpt2\n"
                                                       "adapter:\n"
                                                       "lora_r: 8\n"
                                                       "sequence_len: 512\n"
                                                       "micro_batch_size: 1"
                                                    << "training.method=full training.lora=null";
        QTest::newRow("Python")
            << "model_id = \"google/gemma-2-9b\"\n"
               "bnb = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_compute_dtype=torch.bfloat16, "
               "bnb_4bit_use_double_quant=True)\n"
               "tok = AutoTokenizer.from_pretrained(\"gpt2\")\n"
               "model = AutoModelForCausalLM.from_pretrained(model_id, quantization_config=bnb)\n"
               "model = prepare_model_for_kbit_training(model)\n"
               "peft = LoraConfig(r=64, target_modules=[\"q_proj\", \"k_proj\"], task_type=\"CAUSAL_LM\")\n"
               "args = TrainingArguments(\n"
               "    per_device_train_batch_size=4,\n"
               "    # fp16=True,\n"
               "    optim=\"paged_adamw_8bit\",\n"
               ")"
            << "model=google/gemma-2-9b training.weights=nf4 training.precision=bf16 training.double_quant=true "
               "training.kbit_upcast=true training.lora.rank=64 training.lora.targets=[q_proj,k_proj] "
               "training.micro_batch=4 training.optimizer=paged_adamw_8bit";
        QTest::newRow("a model's config")
            << "{\"model_type\": \"llama\", \"vocab_size\": 1000, \"hidden_size\": 64, \"intermediate_size\": 128, "
               "\"num_hidden_layers\": 2, \"num_attention_heads\": 4}"
            << "model.hidden_size=64 -missing_model";
        QTest::newRow("package lists")
            << "torch                     2.3.1+cu121\n"
               "torchvision 0.18.1\n"
               "sentence-transformers==3.0.1\n"
               "transformers==4.43.0.dev0\n"
               "deepspeed info ................... 0.14.4, unknown\n"
               "It will be removed in PEFT 0.20"
            << "software.torch=2.3.1 software.transformers=4.43.0 software.deepspeed=0.14.4 software.peft=null";
    }

    void reads() { checkReadingRow(); }
};

HEADROOM_TEST(TestConfigs)
#include "tst_configs.moc"
