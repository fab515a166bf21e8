#include "core/export/export.h"
#include "tests/support/testing.h"

using namespace headroom;
using namespace headroom::testing;

class TestDsConfig : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void writes_data()
    {
        QTest::addColumn<QStringList>("settings");
        QTest::addColumn<bool>("automatic");
        QTest::addColumn<QString>("key");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const QStringList& settings, const QString& key, const QString& expected,
                            bool automatic = false) {
            QTest::newRow(name) << settings << automatic << key << expected;
        };
        const QString own = "strategy.deepspeed=";
        const QString zero = "strategy.deepspeed.zero_optimization=";
        const QStringList batch{"hardware.gpus_per_node=4", "training.micro_batch=2", "training.grad_accum=3"};

        row("the global batch", batch, "train_batch_size", "24");
        row("a batch left to the Trainer", batch, "train_batch_size", R"("auto")", true);
        row("nothing left to a loop", batch + QStringList{"software.trainer=loop"}, "train_batch_size", "24", true);
        row("no global batch where GPUs share one", batch + QStringList{"strategy.sequence_parallel=2"},
            "train_batch_size", "null");
        row("unpinned, against DeepSpeed's default", {"strategy.offload_optimizer=cpu"},
            "zero_optimization.offload_optimizer", R"({"device":"cpu","pin_memory":false})");
        row("gathers the weights that it saves alone", {"workload.save=weights"},
            "zero_optimization.stage3_gather_16bit_weights_on_model_save", "true");
        row("an estimated bucket is never auto", {}, "zero_optimization.reduce_bucket_size", "500000000", true);
        row("auto is worked out", {zero + R"({"reduce_bucket_size":"auto"})"}, "zero_optimization.reduce_bucket_size",
            "16777216"); // 4096 squared
        row("auto stays auto", {zero + R"({"reduce_bucket_size":"auto"})"}, "zero_optimization.reduce_bucket_size",
            R"("auto")", true);
        row("no auto that would become a refused fraction",
            {zero + R"({"stage3_prefetch_bucket_size":"auto"})", "software.transformers=4.44",
             "software.deepspeed=0.15"},
            "zero_optimization.stage3_prefetch_bucket_size", "15099494", true);
        row("no auto that nobody fills", {zero + R"({"allgather_bucket_size":"auto"})"},
            "zero_optimization.allgather_bucket_size", "null", true);
        row("a deprecated key goes", {zero + R"({"cpu_offload":true})"}, "zero_optimization.cpu_offload", "null");
        row("its successor comes", {zero + R"({"cpu_offload":true})"}, "zero_optimization.offload_optimizer.device",
            R"("cpu")");
        row("an ignored offload goes", {"strategy.zero_stage=2", zero + R"({"offload_param":{"device":"cpu"}})"},
            "zero_optimization.offload_param", "null");
        row("other keys pass", {own + R"({"wandb":{"enabled":true}})"}, "wandb", R"({"enabled":true})");
        row("keys pass into our sections", {own + R"({"fp16":{"hysteresis":3}})"}, "fp16",
            R"({"enabled":false,"hysteresis":3})");
        row("the optimizer follows the flags",
            {own + R"({"optimizer":{"type":"AdamW","params":{"lr":"auto","betas":"auto"}}})",
             R"(launch.args=["--learning_rate=0.5","--adam-beta2","0.75"])"},
            "optimizer.params", R"({"lr":0.5,"betas":[0.9,0.75]})");
        row("the warm-up is a share of the steps",
            {own + R"({"scheduler":{"params":{"warmup_num_steps":"auto","total_num_steps":"auto"}}})",
             "workload.steps=90", R"(launch.args=["--warmup_ratio","0.25"])"},
            "scheduler.params", R"({"warmup_num_steps":23,"total_num_steps":90})");
        row("an old Trainer gets CPU Adam by name", {"strategy.offload_optimizer=cpu", "software.transformers=4.28"},
            "optimizer.type", R"("AdamW")");
        row("tensor parallelism", {"strategy.zero_stage=1", "hardware.gpus_per_node=4", "strategy.tensor_parallel=2"},
            "tensor_parallel.autotp_size", "2");
    }

    void writes()
    {
        QFETCH(QStringList, settings);
        QFETCH(bool, automatic);
        QFETCH(QString, key);
        QFETCH(QString, expected);
        const auto text =
            exportText(Format::DsConfig, runWith(QStringList{"strategy.zero_stage=3"} + settings), {automatic});
        VERIFY_OK(text);
        QCOMPARE(compactJson(jsonAt(parseJson(*text).value(), key.toStdString())), expected.toUtf8());
    }

    void namesTheFormatThatApplies()
    {
        const Run run = runWith({"strategy.engine=fsdp2"});
        QVERIFY(!formatApplies(Format::DsConfig, run));
        QVERIFY(exportText(Format::DsConfig, run).error().message.contains("accelerate"));
    }
};

HEADROOM_TEST(TestDsConfig)
#include "tst_dsconfig.moc"
