#include "core/base/json.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

class TestImportCommands : public QObject {
    Q_OBJECT

    static constexpr auto command =
        "On 2 x H100: torchrun --nproc_per_node 2 t.py --model_name_or_path Qwen/Qwen3-0.6B --bf16";

private Q_SLOTS:
    void importFeedsEstimate()
    {
        const Outcome imported = runHeadroom({"import", "-"}, command);
        QVERIFY(imported.errors.contains("training.seq_len"));
        QVERIFY(runHeadroom({"estimate", "-", "--json"}, imported.output).json().at("verdict") == "fits");
    }

    void importKeepsAFileThatExists()
    {
        const QTemporaryDir folder;
        const QStringList arguments{"import", "-", "-o", folder.filePath("plan.json")};
        QCOMPARE(runHeadroom(arguments, command).status, 0);
        QCOMPARE(runHeadroom(arguments, command).status, 2);
        QCOMPARE(runHeadroom(arguments + QStringList{"--force"}, command).status, 0);
    }

    void diagnoseGivesTheContractsKeys()
    {
        const Json json =
            runHeadroom({"diagnose", "--json", sourcePath("tests/data/reports/origin-five-v100-fsdp-oom.txt")}).json();
        QVERIFY(json.at("cause") == "gpu_oom");
        for (const char* key : {"plan", "assumed", "findings", "evidence", "fixes"})
            QVERIFY2(!json.at(key).empty(), key);
        QVERIFY(json.at("fixes").front().at("estimate").at("verdict") == "fits");
    }

    void binaryInputIsRefused()
    {
        const Outcome outcome = runHeadroom({"diagnose", "-"}, QByteArray(64, '\1'));
        QCOMPARE(outcome.status, 2);
        QVERIFY(outcome.output.isEmpty() && outcome.errors.contains("standard input: this is binary data"));
    }
};

HEADROOM_TEST(TestImportCommands)
#include "tst_import.moc"
