#include "core/export/export.h"
#include "core/import/import.h"
#include "core/import/readers.h"
#include "core/plan/planjson.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

class TestJobs : public QObject {
    Q_OBJECT

    static QString textOf(Format format, const QStringList& settings) { return *exportText(format, runWith(settings)); }
    static Json specOf(const QStringList& settings)
    {
        return parseYaml(textOf(Format::Kubernetes, settings))->at("spec");
    }
    static Json containerOf(const Json& spec) { return jsonAt(spec, "template.spec.containers").at(0); }

private Q_SLOTS:
    void theClustersNamesComeBackThroughImport()
    {
        const auto imported =
            importSources({{{},
                            "#SBATCH -p gpu,long\n#SBATCH --account=lab-7\n#SBATCH --gres=gpu:2080ti:4\n"
                            "torchrun t.py --bf16 --hub_token $MINE"}});
        VERIFY_OK(imported);
        Json launch = toJson(imported->plan)["launch"];
        const QString script = textOf(Format::Slurm, {"launch=" + QString::fromUtf8(compactJson(launch))});
        for (const char* line : {"\n#SBATCH --partition=gpu,long\n", "\n#SBATCH --account=lab-7\n", "=gpu:2080ti:1\n"})
            QVERIFY2(script.contains(line), line);
        const Json back = toJson(importSources({{{}, script}})->plan)["launch"];
        for (const char* key : {"partition", "account", "gpu_type", "secrets"})
            QCOMPARE(jsonAt(back, key), launch.at(key));
    }

    void emptyPlacesAreComments()
    {
        const QString script = textOf(Format::Slurm, {});
        QVERIFY(script.contains("\n##SBATCH --partition=") && script.contains("\n##SBATCH --account="));
        const Plan back = importSources({{{}, script}})->plan;
        QVERIFY(!back.launch.partition && !back.launch.account && !back.launch.gpuType);
    }

    void namesCannotAddLinesOrCommands()
    {
        Plan plan;
        for (const char* setting : {"launch.partition=a\ntouch b", "launch.account=a --nodes=9",
                                    "launch.gpu_type=", "launch.secrets=A$(touch)"})
            QVERIFY2(!setFromText(plan, setting), setting);
    }

    void aScriptAsksForItsSecrets()
    {
        const QTemporaryDir folder;
        const QString script =
            textOf(Format::Launch, {"launch.args=[\"--url\",\"a'${MINE}$HOME${OTHER}\"]", "launch.secrets=MINE"});
        VERIFY_OK(writeFile(folder.filePath("launch.sh"), script.toUtf8(), Overwrite::No));
        const QString stub = R"(exec() { echo "${@: -1}"; }; OTHER=1; )";
        const Outcome unset = runInShell(stub + ". ./launch.sh", folder.path());
        QVERIFY(unset.status != 0 && unset.errors.contains("MINE: set this variable"));
        QCOMPARE(runInShell(stub + "MINE='x $y'; . ./launch.sh", folder.path()).output, "a'x $y$HOME${OTHER}\n");
    }

    void onlyARunThatResumesIsStartedAgain()
    {
        QVERIFY(textOf(Format::Slurm, {}).contains("#SBATCH --open-mode=append\n#SBATCH --requeue\n"));
        QVERIFY(!textOf(Format::Slurm, {"launch.script=mine.py"}).contains("requeue"));
        // As in Kubernetes' guide "Handling retriable and non-retriable pod failures with Pod failure policy".
        const Json spec = specOf({});
        QCOMPARE(spec["backoffLimit"], 0);
        QCOMPARE(
            spec["podFailurePolicy"],
            Json::parse(R"({"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]})"));
        QVERIFY(specOf({"hardware.nodes=4"})["backoffLimit"] >= 3); // the evicted pod's peers fail too
        QVERIFY(!specOf({"launch.script=mine.py"}).contains("podFailurePolicy"));
    }

    void anAmdJobNamesNothingOfNvidias()
    {
        const QStringList settings{"hardware.gpu=MI300X", "launch.gpu_type=AMD_Instinct_MI300X_OAM"};
        const Json spec = specOf(settings);
        QCOMPARE(jsonAt(containerOf(spec), "resources.limits")["amd.com/gpu"], 1);
        QCOMPARE(jsonAt(spec, "template.spec.nodeSelector")["amd.com/gpu.product-name"], "AMD_Instinct_MI300X_OAM");
        QVERIFY(containerOf(spec)["image"].get<QString>().contains("-amd-"));
        for (const Format format : {Format::Kubernetes, Format::Slurm})
            QVERIFY(!textOf(format, settings).contains("nvidia") && !textOf(format, settings).contains("cuda"));
    }

    void aSlurmTypeSelectsNoKubernetesNode()
    {
        QVERIFY(jsonAt(specOf({"launch.gpu_type=a100"}), "template.spec.nodeSelector").is_null());
    }

    void aPodAsksForItsSwapSpace()
    {
        const Json spec = specOf({"strategy.zero_stage=3", "strategy.offload_optimizer=nvme"});
        const auto size = jsonAt(containerOf(spec), "resources.requests.ephemeral-storage").get<QString>();
        // Llama-2-7B's 6.74e9 parameters, with fp32 weights and two moments for each, are 75 GiB.
        QVERIFY2(size.endsWith("Gi") && size.chopped(2).toInt() >= 75, qPrintable(size));
    }

    void aPodTakesSecretsFromTheCluster()
    {
        const Json container = containerOf(specOf({R"(launch.args=["--key","$${MINE}"])", "launch.secrets=MINE"}));
        QCOMPARE(container["args"].back(), "$$$(MINE)");
        const Json& variables = container["env"];
        QCOMPARE(jsonAt(variables[0], "valueFrom.secretKeyRef"), Json({{"name", "headroom-secrets"}, {"key", "MINE"}}));
        QCOMPARE(variables[1]["name"], "HF_TOKEN");
        QCOMPARE(jsonAt(variables[1], "valueFrom.secretKeyRef.optional"), true);
        QCOMPARE(variables.back(), Json({{"name", "HF_HOME"}, {"value", "/workspace/.cache/huggingface"}}));
    }
};

HEADROOM_TEST(TestJobs)
#include "tst_jobs.moc"
