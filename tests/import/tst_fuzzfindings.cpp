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
};

HEADROOM_TEST(TestFuzzFindings)
#include "tst_fuzzfindings.moc"
