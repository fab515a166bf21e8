#include "core/base/files.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

class TestFaults : public QObject {
    Q_OBJECT

    const QString m_plan = " --set model=gpt2 --set hardware.gpu=T4";

private Q_SLOTS:
    void aClosedPipeEndsQuietly_data()
    {
        QTest::addColumn<QString>("command");
        QTest::addColumn<int>("status");
        const QString plans = R"(yes '{"model": "gpt2", "hardware": {"gpu": "T4"}}' 2>&- | )";
        QTest::newRow("a long answer") << "headroom catalog models --json" << 0;
        QTest::newRow("a short answer") << "headroom --version" << 0;
        QTest::newRow("an endless batch") << plans + "headroom estimate --batch -" << 0;
        QTest::newRow("unchecked plans do not fit") << plans + "headroom estimate --check --batch -" << 1;
    }

    void aClosedPipeEndsQuietly()
    {
        QFETCH(QString, command);
        QFETCH(int, status);
        const Outcome outcome = runInShell("exec 3> >(:); wait $!; " + command + " >&3");
        QCOMPARE(outcome.errors, "");
        QCOMPARE(outcome.status, status);
    }

    void aFullDiskUnderTheOutputIsAnError()
    {
        const QTemporaryDir folder;
        const Outcome outcome = runInShell("ulimit -f 1; headroom catalog gpus >gpus.txt", folder.path());
        QCOMPARE(outcome.errors, "headroom: standard output: cannot write it: File too large.\n");
        QCOMPARE(outcome.status, 2);
    }

    void aFullDiskLeavesTheOldFileWhole_data()
    {
        QTest::addColumn<QString>("command");
        QTest::newRow("launch.sh") << "export --format launch -o launch.sh" + m_plan;
        QTest::newRow("plan.json") << "export --bundle ." + m_plan;
        QTest::newRow("imported.json") << "import - -o imported.json <<<'torchrun a.py --bf16'";
        QTest::newRow("lab.json") << "inventory - -o lab.json <<<'node slots=8'";
        QTest::newRow("proposal.pdf") << "proposal -o proposal.pdf" + m_plan;
        QTest::newRow("window.png") << "--screenshot window.png";
    }

    void aFullDiskLeavesTheOldFileWhole()
    {
        QFETCH(QString, command);
        const QTemporaryDir folder;
        const QString name = QTest::currentDataTag();
        QVERIFY(writeFile(folder.filePath(name), "old", Overwrite::No));
        const Outcome outcome = runInShell("ulimit -f 0; headroom " + command + " --force", folder.path());
        QVERIFY2(outcome.errors.contains("cannot write it: File too large."), qPrintable(outcome.errors));
        QCOMPARE(outcome.status, 2);
        QCOMPARE(readBytes(folder.filePath(name)).value(), "old");
        QCOMPARE(QDir(folder.path()).entryList(QDir::Files | QDir::Hidden), QStringList{name});
    }

    void aNewerFormatIsRefusedAndLeftUntouched_data()
    {
        QTest::addColumn<QString>("command");
        for (const char* command : {"estimate new.json", "import new.json -o new.json --force",
                                    "inventory new.json -o new.json --force", "new.json --screenshot window.png"})
            QTest::newRow(command) << command;
    }

    void aNewerFormatIsRefusedAndLeftUntouched()
    {
        QFETCH(QString, command);
        const QTemporaryDir folder;
        const QByteArray contents = R"({"a_later_key": [1], "headroom": 2})";
        QVERIFY(writeFile(folder.filePath("new.json"), contents, Overwrite::No));
        const Outcome outcome = runInShell("headroom " + command, folder.path());
        QVERIFY2(outcome.errors.contains("new.json: headroom: format 2 is from a newer"), qPrintable(outcome.errors));
        QCOMPARE(outcome.status, 2);
        QCOMPARE(readBytes(folder.filePath("new.json")).value(), contents);
    }
};

HEADROOM_TEST(TestFaults)
#include "tst_faults.moc"
