#include "core/base/files.h"
#include "core/estimate/estimate.h"
#include "core/estimate/estimatejson.h"
#include "core/plan/examples.h"
#include "core/plan/planjson.h"
#include "tests/support/testing.h"

using namespace headroom;
using namespace headroom::testing;

// Llama-2-7B has P = 6,738,415,616 parameters, so a byte for each is 6.276 GiB.
class TestMechanisms : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void origin_data()
    {
        QTest::addColumn<QString>("expected");
        const Json cases = parseJson(readText(sourcePath("tests/data/origin-expected.json")).value()).value();
        for (const auto& [name, expected] : cases.items())
            QTest::newRow(name.c_str()) << QString(compactJson(expected));
    }

    void origin()
    {
        QFETCH(QString, expected);
        const Json wanted = parseJson(expected).value();
        const Json answer = toJson(
            estimate(loadPlan(QStringLiteral(":/examples/%1.json").arg(QTest::currentDataTag())).value()).value());
        for (const auto& [path, allowed] : wanted.at("one_of").items())
            QVERIFY2(std::ranges::find(allowed, jsonAt(answer, path)) != allowed.end(),
                     (path + " is " + jsonAt(answer, path).dump()).c_str());
        for (const auto& [path, range] : jsonAt(wanted, "gib_between").items()) {
            const double gib = jsonAt(answer, path).get<double>() / GiB.count;
            QVERIFY2(gib >= range[0].get<double>() && gib <= range[1].get<double>(),
                     (path + " is " + std::to_string(gib)).c_str());
        }
    }

    void figure_data()
    {
        QTest::addColumn<QString>("sets");
        QTest::addColumn<QString>("path");
        QTest::addColumn<double>("gib");
        const QString small = "training.seq_len=8 ";
        const QString zero3 = small + "strategy.zero_stage=3 hardware.gpus_per_node=4 ";
        QTest::newRow("foreach AdamW takes 2 + 2 + 4 + 2")
            << small + "training.optimizer=adamw" << "gpu.allocated_bytes" << 62.76;
        QTest::newRow("torch 2.0's takes one more copy")
            << small + "training.optimizer=adamw software.torch=2.0.1" << "gpu.allocated_bytes" << 75.31;
        QTest::newRow("Lion keeps 4 bytes") << small + "training.optimizer=lion" << "gpu.parts.optimizer" << 25.10;
        // 2.03 bytes each, but 8 for the 131,072,000 of the embedding.
        QTest::newRow("8-bit AdamW") << small + "training.optimizer=adamw_8bit" << "gpu.parts.optimizer" << 13.48;
        QTest::newRow("paged state is not allocated")
            << small + "training.optimizer=paged_adamw" << "gpu.allocated_bytes" << 25.12;
        QTest::newRow("DDP's buckets copy the gradients")
            << small + "hardware.gpus_per_node=2" << "gpu.parts.buffers" << 12.57;
        // 6,476,005,376 x 0.5625 + 262,410,240 x 2 + 4,194,304 x 4
        QTest::newRow("nf4") << small + "training.method=lora training.weights=nf4" << "gpu.parts.weights" << 3.897;
        QTest::newRow("int8") << small + "training.method=lora training.weights=int8" << "gpu.parts.weights" << 6.536;
        // 8 x 4P, 8 x 2 GiB of processes, and 8 embeddings on their way through a cast
        QTest::newRow("every rank loads fp32")
            << "hardware.gpus_per_node=8 training.weights=fp32" << "host.peak_bytes" << 218.8;
        QTest::newRow("a ZeRO-2 checkpoint is 16P, and the final model 2P")
            << "strategy.zero_stage=2" << "disk.peak_bytes" << 113.0;
        QTest::newRow("the old checkpoint outlives the new")
            << "strategy.zero_stage=2 workload.save_every_steps=9 workload.keep_checkpoints=1" << "disk.peak_bytes"
            << 200.8;
        QTest::newRow("NVMe holds 16P of state")
            << zero3 + "strategy.offload_optimizer=nvme" << "nvme.peak_bytes" << 100.4;
        QTest::newRow("and 2P of weights")
            << zero3 + "strategy.offload_optimizer=nvme strategy.offload_param=nvme" << "nvme.peak_bytes" << 113.0;
        QTest::newRow("NCCL without peer access")
            << "hardware.gpu=RTX-4090 hardware.gpus_per_node=4" << "shm.peak_bytes" << 0.1436;
        QTest::newRow("a desktop takes its share")
            << "hardware.gpu.memory_gib=24 hardware.gpu_used_gib=1.5" << "gpu.capacity_bytes" << 22.5;
    }

    void figure()
    {
        QFETCH(QString, sets);
        QFETCH(QString, path);
        QFETCH(double, gib);
        const double got =
            jsonAt(toJson(estimate(runWith(sets.split(' ')))), path.toStdString()).get<double>() / GiB.count;
        QVERIFY2(std::abs(got / gib - 1) < 0.005, qPrintable(QString::number(got)));
    }

    void saves_data()
    {
        QTest::addColumn<QString>("base");
        QTest::addColumn<QString>("change");
        const QString lora = "training.method=lora training.micro_batch=4";
        const QString fsdp = "strategy.engine=fsdp hardware.gpus_per_node=8 training.grad_accum=4";
        QTest::newRow("selective checkpointing") << lora << "training.checkpointing=selective";
        QTest::newRow("full after selective")
            << lora + " training.checkpointing=selective" << "training.checkpointing=full";
        QTest::newRow("offloaded after full")
            << lora + " training.checkpointing=full" << "training.checkpointing=offload";
        QTest::newRow("chunked loss") << lora << "training.loss=chunked";
        QTest::newRow("fused after chunked")
            << lora + " training.loss=chunked training.checkpointing=full model=gemma-2b" << "training.loss=fused";
        QTest::newRow("Liger") << lora << "training.liger=true";
        QTest::newRow("compile") << lora << "training.compile=true";
        QTest::newRow("flash after a padded sdpa") << lora + " training.padded=true" << "training.attention=flash";
        QTest::newRow("double quantisation") << lora + " training.weights=nf4" << "training.double_quant=true";
        QTest::newRow("reducing every micro-batch") << fsdp << "strategy.sync_each_batch=true";
        QTest::newRow("more nodes") << fsdp << "hardware.nodes=2";
        QTest::newRow("offloading all after half")
            << "strategy.zero_stage=3 strategy.offload_optimizer=cpu strategy.offload_ratio=0.5"
            << "strategy.offload_ratio=1";
        QTest::newRow("a smaller bucket")
            << "strategy.zero_stage=3" << "strategy.deepspeed.zero_optimization.reduce_bucket_size=auto";
    }

    void saves()
    {
        QFETCH(QString, base);
        QFETCH(QString, change);
        const auto allocated = [](const QStringList& sets) {
            return estimate(runWith(sets)).usage(Pool::Gpu).peak().total;
        };
        QVERIFY(allocated(base.split(' ') << change) < allocated(base.split(' ')) - MiB * 100);
    }

    void verdict_data()
    {
        QTest::addColumn<QString>("sets");
        QTest::addColumn<QString>("verdict");
        const QString lora = "training.method=lora ";
        QTest::newRow("room to spare") << lora + "hardware.host_ram_gib=64" << "fits null";
        QTest::newRow("a small GPU") << "hardware.gpu=RTX-4090" << "fails gpu";
        QTest::newRow("the host dies first, while loading")
            << "training.weights=fp32 hardware.host_ram_gib=16" << "fails host";
        QTest::newRow("a mapped checkpoint can be evicted")
            << lora + "training.precision=fp16 hardware.host_ram_gib=8" << "tight host";
        QTest::newRow("Docker's /dev/shm")
            << lora + "training.seq_len=64 hardware.gpu=RTX-4090 hardware.gpus_per_node=4 hardware.shm_gib=0.0625"
            << "fails shm";
        QTest::newRow("a full disk") << "training.seq_len=64 hardware.disk_gib=20" << "fails disk";
        QTest::newRow("a small NVMe") << "strategy.zero_stage=3 strategy.offload_optimizer=nvme hardware.nvme_gib=50"
                                      << "fails nvme";
        QTest::newRow("bf16 on a V100") << lora + "hardware.gpu=V100-SXM2-32GB training.precision=bf16"
                                        << "fails config";
        QTest::newRow("a pipeline") << lora + "hardware.gpus_per_node=2 strategy.pipeline_parallel=2" << "unknown null";
    }

    void verdict()
    {
        QFETCH(QString, sets);
        const Json json = toJson(estimate(runWith(sets.split(' '))));
        QTEST(QString::fromStdString(json["verdict"].dump() + ' ' + json["limit"].dump()).remove('"'), "verdict");
    }

    void everyExampleResolves()
    {
        QVERIFY(examples().size() >= 10);
        for (const Example& example : examples())
            QVERIFY2(estimate(example.plan), qPrintable(example.id));
        QCOMPARE(estimate(starterPlan())->verdict, Verdict::Fits);
    }
};

HEADROOM_TEST(TestMechanisms)
#include "tst_mechanisms.moc"
