#include "core/advice/fixes.h"
#include "tests/import/reading.h"
#include "tests/support/testing.h"

using namespace headroom;
using namespace headroom::testing;

// What scripts/fuzz has found, each cut down to its cause.
class TestFuzzFindings : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void reads_data()
    {
        addReadingColumns();
        QTest::newRow("a section follows a number under the same key")
            << "first "
               R"({"zero_optimization": {"stage": 2}, "aio": 1})"
               " then "
               R"({"zero_optimization": {"stage": 2}, "aio": {"queue_depth": 8}})"
            << "strategy.deepspeed.aio.queue_depth=8";
    }

    void reads() { checkReadingRow(); }

    // The fix passed through torchrun's one thread, and came back to a launcher that sets none.
    void aFixDoesNotNameAMoveThatWasTakenBack()
    {
        const auto fixes = findFixes(planWith(
            {"model=llama-7b", "hardware.gpu=V100-SXM2-32GB", "hardware.gpus_per_node=3", "strategy.engine=deepspeed",
             "software.launcher=deepspeed", "software.torch=2.0.1", "software.transformers=4.30.2",
             "training.weights=nf4", "training.seq_len=1024", "training.checkpointing=full"}));
        QVERIFY(!fixes.empty());
        for (const Fix& fix : fixes)
            QCOMPARE(fix.title.contains("OMP_NUM_THREADS"), fix.plan && fix.plan->software.ompThreads);
    }
};

HEADROOM_TEST(TestFuzzFindings)
#include "core/advice/fixes.h"
#include "tst_fuzzfindings.moc"
