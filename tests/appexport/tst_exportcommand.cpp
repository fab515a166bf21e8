#include "core/base/files.h"
#include "tests/support/testing.h"

#include <QDir>
#include <QProcess>
#include <QStandardPaths>
#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

namespace {

Outcome runExport(const QStringList& arguments)
{
    return runHeadroom(QStringList{"export", "-"} + arguments,
                       R"({"model": "Llama-2-7b-hf", "hardware": {"gpu": "A100-SXM4-80GB", "gpus_per_node": 2},
                           "strategy": {"zero_stage": 2}})");
}

} // namespace

class TestExportCommand : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void refuses_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("expected");
        QTest::newRow("no format") << QStringList() << "--format";
        QTest::newRow("both") << QStringList{"--format", "launch", "--bundle", "x"} << "--bundle";
        QTest::newRow("a mistyped format") << QStringList{"--format", "ds_config"} << "Did you mean";
        QTest::newRow("another engine's format")
            << QStringList{"--format", "ds-config", "--set", "strategy.engine=fsdp"} << "accelerate";
    }

    void refuses()
    {
        QFETCH(QStringList, arguments);
        QFETCH(QString, expected);
        const Outcome outcome = runExport(arguments);
        QCOMPARE(outcome.status, 2);
        QVERIFY(outcome.output.isEmpty());
        QVERIFY2(outcome.errors.contains(expected), qPrintable(outcome.errors));
    }

    void printsGapsApartFromTheFile()
    {
        const QStringList arguments{"--format", "ds-config", "--set", "training.unmodelled=Unsloth"};
        const Outcome outcome = runExport(arguments);
        QCOMPARE(outcome.json()["zero_optimization"]["stage"], 2);
        QVERIFY(outcome.errors.contains("Unsloth"));
        QCOMPARE(runExport(arguments + QStringList{"--json", "--lang", "de"}).output, outcome.output);
    }

    void overwritesNothingUnlessForced()
    {
        const QTemporaryDir folder;
        const QString own = folder.filePath("train.py");
        VERIFY_OK(writeFile(own, "mine", Overwrite::No));
        QCOMPARE(runExport({"--format", "launch", "-o", own}).status, 2);
        QCOMPARE(runExport({"--bundle", folder.path()}).status, 2);
        QCOMPARE(QDir(folder.path()).entryList(QDir::Files), QStringList{"train.py"});

        // Not even --force replaces the script that the plan names.
        QCOMPARE(runExport({"--bundle", folder.path(), "--force", "--set", "launch.script=train.py"}).status, 0);
        QCOMPARE(readBytes(own).value(), "mine");
        QCOMPARE(runExport({"--bundle", folder.path(), "--force"}).status, 0);
        QVERIFY(readBytes(own).value().contains("load_model"));
    }

    void aLauncherReceivesTheExactText()
    {
        if (QStandardPaths::findExecutable("bash").isEmpty())
            QSKIP("needs bash");
        const QString text = "my 模型 'a' \"b\" $(touch made) `id`\n\\ !";
        const QTemporaryDir folder;
        QCOMPARE(runExport({"--bundle", folder.path(), "--set", "model_id=" + text, "--set", "name=" + text}).status,
                 0);
        const QString stub = folder.filePath("torchrun");
        VERIFY_OK(writeFile(stub, "#!/bin/sh\nprintf '%s\\0' \"$@\"\n", Overwrite::No));
        QFile::setPermissions(stub, QFile::ReadOwner | QFile::ExeOwner);
        auto environment = QProcessEnvironment::systemEnvironment();
        environment.insert("PATH", folder.path() + ':' + environment.value("PATH"));
        for (const char* script : {"launch.sh", "job.sbatch"}) {
            QProcess process;
            process.setWorkingDirectory(folder.path());
            process.setProcessEnvironment(environment);
            process.start(folder.filePath(script), {"--extra"});
            QVERIFY(process.waitForFinished());
            const QStringList words =
                QString::fromUtf8(process.readAllStandardOutput().replace('\0', '\1')).split('\1');
            QCOMPARE(words.value(words.indexOf("--model_name_or_path") + 1), text);
            QCOMPARE(words.last(4), (QStringList{"--run_name", text, "--extra", ""}));
        }
        QVERIFY(!QFile::exists(folder.filePath("made")));
    }
};

HEADROOM_TEST(TestExportCommand)
#include "tst_exportcommand.moc"
