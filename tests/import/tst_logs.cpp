#include "tests/import/reading.h"
#include "tests/support/testing.h"

using namespace headroom;
using namespace headroom::testing;

class TestLogs : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void reads_data()
    {
        addReadingColumns();
        QTest::newRow("printed training arguments")
            << "Training/evaluation parameters TrainingArguments(\n"
               "_n_gpu=1,\n"
               "adafactor=False,\n"
               "bf16=True,\n"
               "deepspeed=ds.json,\n"
               "eval_strategy=IntervalStrategy.NO,\n"
               "fp16=False,\n"
               "fsdp=[],\n"
               "fsdp_config={'min_num_params': 0, 'xla': False},\n"
               "max_steps=-1,\n"
               "num_train_epochs=2.0,\n"
               "optim=OptimizerNames.ADAMW_TORCH,\n"
               "per_device_eval_batch_size=8,\n"
               "per_device_train_batch_size=3,\n"
               ")"
            << "training.precision=bf16 strategy.engine=deepspeed workload.eval_batch=null workload.steps=null "
               "workload.epochs=2 training.optimizer=adamw training.micro_batch=3 -unusable_value";
        QTest::newRow("DeepSpeed's printed config")
            << "[2024-02-01 10:00:00,001] [INFO] [logging.py:96:log_dist] [Rank 0] DeepSpeed info: version=0.13.1, "
               "git-hash=unknown\n"
               "[2024-02-01 10:00:00,001] [INFO] [config.py:988:print]   bfloat16_enabled ............. True\n"
               "[2024-02-01 10:00:00,001] [INFO] [config.py:988:print]   gradient_accumulation_steps .. 4\n"
               "[2024-02-01 10:00:00,001] [INFO] [config.py:988:print]   world_size ................... 8\n"
               "[2024-02-01 10:00:00,001] [INFO] [config.py:974:print_user_config]   json = {\n"
               "    \"train_micro_batch_size_per_gpu\": 2,\n"
               "    \"zero_optimization\": {\"stage\": 3, \"reduce_bucket_size\": 1.677722e+07},\n"
               "    \"steps_per_print\": inf\n"
               "}"
            << "software.deepspeed=0.13.1 training.precision=bf16 training.grad_accum=4 hardware.gpus_per_node=8 "
               "training.micro_batch=2 strategy.zero_stage=3";
        QTest::newRow("the Trainer's banner")
            << "***** Running training *****\n"
               "  Num examples = 52,002\n"
               "  Num Epochs = 3\n"
               "  Instantaneous batch size per device = 4\n"
               "  Total train batch size (w. parallel, distributed & accumulation) = 128\n"
               "  Gradient Accumulation steps = 8"
            << "workload.samples=52002 workload.epochs=3 hardware.gpus_per_node=4";
        QTest::newRow("a count beats a path") << "python t.py --model_name_or_path /m/llama-7b\n"
                                                 "trainable params: 6,553,600 || all params: 13,022,417,920"
                                              << "model=huggyllama/llama-13b +model_from_count training.method=lora";
        QTest::newRow("a count of packed 4-bit weights")
            << "trainable params: 4,194,304 || all params: 3,504,607,232" << "model=huggyllama/llama-7b";
        QTest::newRow("a cache path")
            << "python t.py --model_name_or_path "
               "/c/models--Qwen--Qwen2___5-14B-Instruct/snapshots/0123456789012345678901234567890123456789"
            << "model=Qwen/Qwen2.5-14B-Instruct ?model";
        QTest::newRow("a model that the catalog lacks")
            << "Unlike llama-7b it fails: python t.py --model_name_or_path /m/Baichuan2-13B"
            << "model=null +missing_model";
        QTest::newRow("a capacity names the GPU") << "GPU 0 has a total capacity of 39.39 GiB of which 1 GiB is free"
                                                  << "hardware.gpu=A100-SXM4-40GB ?hardware.gpu";
        QTest::newRow("a capacity settles a name")
            << "2x A100. GPU 0; 79.15 GiB total capacity" << "hardware.gpu=A100-SXM4-80GB hardware.gpus_per_node=2";
        QTest::newRow("advice is no setting")
            << "On an H200: If memory is large try setting PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True to avoid"
            << "software.expandable_segments=null";
        QTest::newRow("environment reports") << "- GPU number: 8\nshared memory (/dev/shm) size .... 64.00 MB"
                                             << "hardware.gpus_per_node=8 hardware.shm_gib=0.0625";
        QTest::newRow("plain phrases")
            << "5 x V100 32G, 62GB RAM"
            << "hardware.gpu=V100-SXM2-32GB hardware.gpus_per_node=5 hardware.host_ram_gib=62";
        QTest::newRow("a count after the name")
            << "GPU: A800-80G*8, 内存：512G"
            << "hardware.gpu=A800-SXM4-80GB hardware.gpus_per_node=8 hardware.host_ram_gib=512";
        QTest::newRow("a total over nodes") << "32 H100s on 4 nodes" << "hardware.gpus_per_node=8 hardware.nodes=4";
        QTest::newRow("numbers that are no GPUs")
            << "ZeRO-2 stops at step 3090 of 4090, with 24GB VRAM" << "hardware=null strategy.zero_stage=2";
        QTest::newRow("nvidia-smi")
            << "deepspeed --num_gpus 1 t.py\n"
               "$ nvidia-smi -L\n"
               "GPU 0: NVIDIA GeForce RTX 4090 (UUID: GPU-1)\n"
               "GPU 1: NVIDIA GeForce RTX 4090 (UUID: GPU-2)"
            << "hardware.gpu=RTX-4090 hardware.gpus_per_node=1 hardware.gpus_installed=2 +idle_gpus";
    }

    void reads() { checkReadingRow(); }
};

HEADROOM_TEST(TestLogs)
#include "tst_logs.moc"
