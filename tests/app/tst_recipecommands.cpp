#include "core/base/files.h"
#include "core/base/json.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

class TestRecipeCommands : public QObject {
    Q_OBJECT

    // Runs commands in a copy of the sample recipes.
    static Outcome run(const QString& commands)
    {
        const QTemporaryDir folder;
        return runInShell("cp -r '" + sourcePath("tests/data/recipes") + "'/* . && " + commands, folder.path());
    }

private Q_SLOTS:
    void withNoChangeItIsTheSameBytes()
    {
        const Outcome outcome =
            run(R"(set -e; cd swift; { printf '\xef\xbb\xbf# \xc5\xfa\n'; cat lora.sh; } | sed 's/$/\r/' > dos.sh
            for file in dos.sh ../trainer/lora.ipynb ../llamafactory/full.yaml; do
                headroom export $file --format recipe | cmp - $file
                headroom import $file | headroom export - --format recipe | cmp - $file
            done)");
        QVERIFY2(outcome.status == 0, qPrintable(outcome.errors + outcome.output));
    }

    void aPlanCarriesItsRecipe()
    {
        const Outcome outcome = run(
            "headroom import llamafactory/full.yaml -o plan.json && rm -r llamafactory && "
            "headroom export plan.json --format recipe --bundle out --set training.micro_batch=2 && cat out/full.yaml");
        QVERIFY2(outcome.output.startsWith("out/full.yaml\nout/configs/stage2.json\n"), outcome.output);
        QVERIFY(outcome.output.contains("per_device_train_batch_size: 2\n"));
    }

    void aNewConfigIsWrittenBesideTheRecipe()
    {
        const QString command = "headroom export llamafactory/full.yaml --format recipe --set strategy.zero_stage=3 ";
        QVERIFY(run(command).errors.contains("needs the new ds_config.json"));
        QVERIFY(run(command + "-o llamafactory/full.yaml").errors.contains("--force"));
        const Outcome outcome = run(command
                                    + "-o llamafactory/big.yaml >&2 && grep -h -e ^deepspeed -e '\"stage' "
                                      "llamafactory/{big.yaml,big_ds_config.json,configs/*}");
        QVERIFY2(outcome.output.startsWith("deepspeed: llamafactory/big_ds_config.json\n")
                     && outcome.output.contains("\"stage\": 3") && outcome.output.contains("\"stage\": 2"),
                 outcome.output);
    }

    void aSecretStaysOnlyInTheUsersOwnFile()
    {
        const QString add = "cd llamafactory; echo 'hf_hub_token: LEAK' >> lora.yaml; headroom import lora.yaml --set "
                            "hardware.gpu=H100 -o p.json; ";
        QVERIFY(run(add + "headroom export lora.yaml --format recipe --set training.micro_batch=1")
                    .output.contains("token: LEAK"));
        const Outcome copied = run(add
                                   + "headroom export p.json --bundle out; headroom export p.json --format recipe; cat "
                                     "p.json; grep -r LEAK out");
        QVERIFY(!copied.output.contains("LEAK") && copied.output.contains("out/recipe/lora.yaml")
                && copied.errors.contains("holds no secrets"));
        QVERIFY(run(add
                    + "headroom export p.json --format recipe --set training.micro_batch=1 -o lora.yaml --force; cat "
                      "lora.yaml")
                    .output.contains("token: LEAK"));
    }

    void aSavedPlanDoesNotReplaceLaterEdits()
    {
        const Outcome outcome =
            run("cd swift; headroom import lora.sh -o p.json; echo '# later' >> lora.sh; "
                "headroom export p.json --format recipe --set training.micro_batch=2 -o lora.sh --force; cat lora.sh");
        QVERIFY(outcome.errors.contains("has changed") && outcome.output.endsWith("# later\n"));
    }

    void theBundlesScriptGetsOnlyFlagsThatItTakes()
    {
        const Outcome outcome = run("headroom import llamafactory/lora.yaml --set hardware.gpu=H100 2>/dev/null | "
                                    "headroom export - --format launch");
        QVERIFY(outcome.output.contains(" train.py ") && outcome.output.contains("--output_dir saves/tickets")
                && !outcome.output.contains("--stage"));
        QVERIFY2(outcome.errors.contains("do_train, dataset, template"), qPrintable(outcome.errors));
    }

    void aLaunchScriptNamesWhatTheShellWouldHaveExpanded()
    {
        const QString errors = run("headroom import trainer/job.sh --set hardware.gpu=H100 2>/dev/null | headroom "
                                   "export - --format launch")
                                   .errors;
        for (const char* lost : {"--data_path", "--output_dir", "HF_HOME", "CUDA_VISIBLE_DEVICES"})
            QVERIFY2(errors.contains(lost), lost);
    }

    void aLaunchScriptRewritesTheUsersOwnFlags()
    {
        const auto exported = [](const QString& flags, const QString& change) {
            return run("echo python t.py " + flags
                       + " | headroom import - --set hardware.gpu=H100 | headroom export - --format launch --set "
                       + change)
                .output;
        };
        QVERIFY(exported("--model_name_or_path gpt2 --finetuning_type full --cutoff_len 9", "training.method=lora")
                    .contains("--finetuning_type lora"));
        QVERIFY(exported("--base_model gpt2 --micro_batch_size 32 --cutoff_len 9", "training.micro_batch=2")
                    .contains("--micro_batch_size 2 "));
    }

    void fixesAreInTheToolsKeys()
    {
        const QByteArray text =
            run("headroom import axolotl/fsdp2.yaml --set hardware.gpu=RTX-4090 | headroom estimate -").output;
        QVERIFY2(text.contains("In your recipe: ") && text.contains("adapter: "), text);
    }
};

HEADROOM_TEST(TestRecipeCommands)
#include "tst_recipecommands.moc"
