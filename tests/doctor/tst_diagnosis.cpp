#include "core/base/files.h"
#include "core/base/json.h"
#include "core/doctor/privacy.h"
#include "core/doctor/report.h"
#include "tests/support/testing.h"

using namespace headroom;
using namespace headroom::testing;

class TestDiagnosis : public QObject {
    Q_OBJECT

    static Diagnosis ofReport(const char* name)
    {
        return diagnose({readSource(sourcePath("tests/data/reports/") + name + ".txt").value()}).value();
    }

private Q_SLOTS:
    // 25.1 GiB of fp32 weights cannot fill 62.
    void admitsThatThePlanDoesNotExplainADeath()
    {
        const Diagnosis diagnosis = ofReport("origin-lmflow-lora-killed-62gb");
        QVERIFY(!diagnosis.shown && diagnosis.phase == Phase::Load);
        QVERIFY(diagnosis.explained == false);
        QVERIFY(diagnosis.otherReasons.join(' ').contains("datasets.map"));
        QVERIFY(diagnosis.question.contains("kernel's log"));
    }

    // Four fp32 copies of 69 billion parameters are 1,028 GiB.
    void triesAnAssumedSettingTheOtherWay()
    {
        QVERIFY(ofReport("llama2-70b-zero3-loads-on-every-rank")
                    .otherReasons.join(' ')
                    .contains("loads the whole model in fp32"));
    }

    void setsTheEstimateBesideTheLogAndChecksItsFixes()
    {
        const Diagnosis diagnosis = ofReport("zero2-eight-v100-oom-in-adam-step");
        QVERIFY(diagnosis.shown && diagnosis.phase == Phase::Step && diagnosis.explained == true);
        QCOMPARE(diagnosis.comparisons.at(1).logged, "28.3 GiB, and asked for 3.1 GiB more");
        QVERIFY(diagnosis.explanation.contains("a smaller batch cannot help"));
        QVERIFY(!diagnosis.fixes.empty());
        for (const Fix& fix : diagnosis.fixes)
            QCOMPARE(estimate(fix.plan.value())->verdict, Verdict::Fits);
    }

    void asksForTheFactThatIsMissing_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("asked");
        QTest::newRow("the model") << "CUDA out of memory." << "Which model";
        QTest::newRow("the GPU") << "llama-7b\nCUDA out of memory." << "Which GPU";
        QTest::newRow("the RAM") << "llama-7b\nKilled" << "How much RAM";
        QTest::newRow("the length") << "llama-7b on an H100\nCUDA out of memory." << "longest sequence";
        QTest::newRow("the size of /dev/shm") << "Bus error" << "df -h /dev/shm";
    }

    void asksForTheFactThatIsMissing()
    {
        QFETCH(QString, text);
        QFETCH(QString, asked);
        QVERIFY(diagnose({{{}, text}})->question.contains(asked));
    }

    void dfTurnsALikelyCauseIntoAShownOne()
    {
        QVERIFY(!ofReport("origin-sigbus-kubernetes-4-of-8").shown);
        QVERIFY(ofReport("docker-default-shm-exit-7").shown);
    }

    void hides_data()
    {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("kept");
        QTest::newRow("a home folder") << "File \"/home/private/env/lib/site-packages/torch/optim.py\""
                                       << "torch/optim.py";
        QTest::newRow("a bare home folder") << "cd /Users/private now" << "now";
        QTest::newRow("a Windows home") << R"(C:\Users\private\run\train.py)" << "train.py";
        QTest::newRow("a scratch folder") << "--output_dir=/scratch/private/out" << "--output_dir=";
        QTest::newRow("a prompt") << "(env) private@private-box:~$ df /dev/shm" << "df /dev/shm";
        QTest::newRow("NCCL's prefix") << "private-3:411:502 [0] NCCL WARN shm" << "NCCL WARN";
        QTest::newRow("UCX's prefix") << "[private:1187:0:1187] Caught signal 4" << "signal 4";
        QTest::newRow("torchrun's summary") << "host : private.example exitcode : -9" << "exitcode : -9";
        QTest::newRow("Slurm") << "srun: error: private07: task 0: Killed" << "task 0";
        QTest::newRow("an address") << "connect 10.77.77.77<2950> failed in 2.18.6" << "2.18.6";
        QTest::newRow("a Hub token") << "login(hf_privateAbCdEfGhIjKlMnOpQr)" << "login";
        QTest::newRow("a variable") << "WANDB_API_KEY=private python" << "python";
        QTest::newRow("a logged flag") << "['--hub_token', 'private'] exits" << "exits";
        QTest::newRow("a URL") << "see https://u:private@private.org/a now" << "now";
    }

    void hides()
    {
        QFETCH(QString, line);
        QFETCH(QString, kept);
        const QString hidden = withoutPrivateParts(line);
        QVERIFY2(!hidden.contains("private") && !hidden.contains("77.77") && hidden.contains(kept), qPrintable(hidden));
    }

    void markdownHasTheWholeAnswer()
    {
        const QString text = toMarkdown(ofReport("zero2-eight-v100-oom-in-adam-step"));
        for (const char* part :
             {"### Out of GPU memory", "```\n", "| Allocated | 28.3 GiB", "**Fixes**", "**Assumed**"})
            QVERIFY2(text.contains(part), part);
        QVERIFY(!toMarkdown(ofReport("two-nodes-wrong-network-interface")).contains("192.0.2"));
    }

    void refusesEmptyAndBinaryText()
    {
        QVERIFY(diagnose({{{}, " \n"}}).error().message.contains("empty"));
        QVERIFY(diagnose({{"core", QString(100, QChar(1))}}).error().message.startsWith("core: this is binary"));
    }
};

HEADROOM_TEST(TestDiagnosis)
#include "tst_diagnosis.moc"
