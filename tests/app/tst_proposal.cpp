#include "core/base/files.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

class TestProposalCommand : public QObject {
    Q_OBJECT

    static QStringList proposal(const QStringList& more)
    {
        return QStringList{"proposal",   "--set", "model=Llama-2-7b-hf", "--set", "training.method=lora",
                           "--provider", "GCP"}
        + more;
    }

private Q_SLOTS:
    void goesFromAPasteToAPdf()
    {
        const QTemporaryDir folder;
        const QString inventory = folder.filePath("inventory.json");
        const Outcome read = runHeadroom({"inventory", "-", "-o", inventory, "--set", "hardware.host_ram_gib=256"},
                                         "me@lab:~$ nvidia-smi -L\nGPU 0: NVIDIA H200 (UUID: GPU-1)\n");
        QVERIFY(read.output.startsWith("lab: 1 × H200, 256 GiB of RAM"));
        const QStringList command = proposal({"--inventory", inventory, "--json", "-o", folder.filePath("p.pdf")});
        const Json best = runHeadroom(command).json().at("options").at(0);
        QCOMPARE(best.at("machine"), Json("lab"));
        QCOMPARE(best.at("acquire"), Json("own"));
        QCOMPARE(runHeadroom({"estimate", "-", "--check"}, compactJson(best.at("plan"))).status, 0);
        QVERIFY(readBytes(folder.filePath("p.pdf")).value().startsWith("%PDF"));
        QCOMPARE(runHeadroom(command).status, 2); // the file exists
    }

    void refuses_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("words");
        QTest::newRow("a format") << proposal({"-o", "p.docx"}) << ".pdf, .html or .md";
        QTest::newRow("a budget") << proposal({"--budget", "1,5"}) << "--budget";
        QTest::newRow("a deadline") << proposal({"--deadline-hours", "nan"}) << "--deadline-hours";
        QTest::newRow("a currency with no rate") << proposal({"--currency", "EUR"}) << "--rate";
        QTest::newRow("a price") << proposal({"--price", "ram=free"}) << "--price";
        QTest::newRow("no source of machines") << QStringList{"inventory"} << "--detect";
    }

    void refuses()
    {
        QFETCH(QStringList, arguments);
        QFETCH(QString, words);
        const Outcome outcome = runHeadroom(arguments);
        QCOMPARE(outcome.status, 2);
        QVERIFY2(outcome.output.isEmpty() && outcome.errors.contains(words), qPrintable(outcome.errors));
    }
};

HEADROOM_TEST(TestProposalCommand)
#include "tst_proposal.moc"
