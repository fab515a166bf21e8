#include "core/base/files.h"
#include "core/headroom/headroom.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

// Each made-up secret holds "LEAK", so one search of everything that is written finds it.
class TestLeaks : public QObject {
    Q_OBJECT

    static constexpr const char* storedPlan =
        "{\"headroom\": 1, \"name\": \"Run hf_LEAKaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\","
        "\"model\": \"gpt2\", \"model_id\": \"https://ana:LEAKb@hub.example/gpt2\", \"hardware\": {\"gpu\": "
        "\"H100-SXM5-80GB\"},"
        "\"strategy\": {\"zero_stage\": 2, \"deepspeed\": {\"comet\": {\"enabled\": true, \"api_key\": \"LEAKc\", "
        "\"project\": \"p\"}}},"
        "\"launch\": {\"args\": [\"--tracker\", \"LEAK4d5e6f7\", \"--wandb_token=LEAKe\", \"--seed\", \"7\"],"
        "\"env\": {\"WANDB_KEY\": \"LEAK4d5e6f7\", \"WANDB_PROJECT\": \"p\"}}}";

    static void verifyNothingLeaks(const QString& commands, const QString& folder)
    {
        const Outcome outcome = runInShell("set -e; mkdir out; { " + commands + "; } >out/printed 2>&1", folder);
        QVERIFY2(outcome.status == 0, readBytes(folder + "/out/printed").value_or("").right(600));
        QCOMPARE(runInShell("grep -r LEAK out", folder).output, "");
    }

private Q_SLOTS:
    void noneComesThroughImport_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("variables");
        QTest::addColumn<int>("findings");
        const QString run = "torchrun t.py --model_name_or_path gpt2 --bf16 ";
        const auto row = [](const char* name, const QString& text, const QString& arguments, const QString& variables,
                            int findings) { QTest::newRow(name) << text << arguments << variables << findings; };
        row("a flag", run + "--wandb-token=LEAK", "--wandb-token=${WANDB_TOKEN}", "WANDB_TOKEN", 1);
        row("two values for one name", "export HUB_TOKEN=LEAKa\n" + run + "--hub_token LEAKb",
            "--hub_token ${HUB_TOKEN_2}", "HUB_TOKEN HUB_TOKEN_2", 2);
        row("through a variable", "DB_PASSWORD=LEAK\nB=x-$DB_PASSWORD\n" + run + "--db $B", "--db x-${DB_PASSWORD}",
            "DB_PASSWORD", 1);
        row("through one with a plain name", "MINE=LEAK\n" + run + "--hub_token $MINE", "--hub_token ${MINE}", "MINE",
            1);
        row("copied from one", "export A=LEAK-pw\nexport DB_PASSWORD=$A\n" + run, "", "DB_PASSWORD A", 2);
        row("given to a login", "export K=LEAK\nwandb login $K\n" + run, "", "K", 1);
        row("a default", run + "--tracker ${WANDB_API_KEY:-LEAK}", "--tracker ${WANDB_API_KEY}", "WANDB_API_KEY", 1);
        row("a variable that is not set", run + "--hub_token $MINE", "--hub_token ${MINE}", "MINE", 1);
        row("from a file", "export HF_TOKEN=$(cat token)\n" + run, "", "HF_TOKEN", 1);
        row("in a list of flags", "MORE='--seed 1 --hub_token LEAK'\n" + run + "$MORE",
            "--seed 1 --hub_token ${HUB_TOKEN}", "HUB_TOKEN", 1);
        row("by shape", run + "--home hf_LEAKaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "--home ${HOME_SECRET}", "HOME_SECRET",
            1);
        row("a proxy", "export https_proxy=http://ana:LEAK@proxy:3128\n" + run, "", "https_proxy", 1);
        row("in a URL", run + "--data ftp://ana:LEAK@host/d", "--data ftp://ana:${DATA_PASSWORD}@host/d",
            "DATA_PASSWORD", 1);
        row("in JSON", run + "--kwargs '{\"token\":\"LEAK\"}'", R"(--kwargs {"token":"${KWARGS_TOKEN}"})",
            "KWARGS_TOKEN", 1);
        row("in the model's URL", "torchrun t.py --bf16 --model_name_or_path https://a:LEAK@hub.example/gpt2", "", "",
            1);
        row("another command", "hf auth login --token hf_LEAKaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\n" + run, "", "", 1);
        row("a recipe", "model_name_or_path: gpt2\nbf16: true\nmax_steps: 9\nsave_steps: 3\nhf_hub_token: LEAK\n", "",
            "", 1);
        row("other commands",
            "set -e\ncurl -u ana:LEAK1 x.invalid\nsshpass -p 'LEAK2' scp a b:\nmysql -pLEAK3 db\n" + run, "", "", 0);
        row("a comment", "# wandb_api_key: LEAK\n# password=LEAKtoo\n" + run, "", "", 0);
        row("a ds_config", R"({"zero_optimization": {"stage": 2}, "comet": {"enabled": true, "api_key": "LEAK"}})", "",
            "COMET_API_KEY", 1);
        row("a model's config",
            R"({"model_type": "gpt2", "vocab_size": 9, "n_embd": 8, "n_head": 2, "n_layer": 1, "use_auth_token": "LEAK"})",
            "", "", 1);
        row("Python", R"(AutoModel.from_pretrained("gpt2", token="LEAK1a2b3c", torch_dtype=torch.bfloat16))", "", "",
            1);
        row("a log",
            "[ERROR] ['/usr/bin/python', '-u', 't.py', '--bf16', '--max_steps', '9', '--tf32', '--hub_token', 'LEAK'] "
            "exits with return code = -9",
            "--hub_token ${HUB_TOKEN}", "HUB_TOKEN", 1);
        row("none", run + "--use_auth_token True --eos_token '</s>' --input_key text --home '${HOME}'",
            "--use_auth_token True --eos_token </s> --input_key text --home ${HOME}", "", 0);
    }

    void noneComesThroughImport()
    {
        QFETCH(QString, text);
        QFETCH(QString, arguments);
        QFETCH(QString, variables);
        QFETCH(int, findings);
        const Json imported = Json::parse(api::importText(text.toStdString()));
        QVERIFY2(imported.contains("plan"), compactJson(imported));
        const auto words = [&](const char* key) {
            QStringList list;
            for (const Json& word : jsonAt(imported, key))
                list << word.get<QString>();
            return list.join(' ');
        };
        QCOMPARE(words("plan.launch.args"), arguments);
        QCOMPARE(words("plan.launch.secrets"), variables);
        QCOMPARE(compactJson(imported).count("secret_left_out"), findings);
        QVERIFY(!compactJson(imported).contains("LEAK"));
        QVERIFY(api::diagnose(text.toStdString()).find("LEAK") == std::string::npos);
    }

    void aStoredPlanOpensWithoutThem()
    {
        const Json plan = runHeadroom({"import", "-"}, storedPlan).json();
        QCOMPARE(plan["model_id"], "https://hub.example/gpt2");
        QCOMPARE(jsonAt(plan, "strategy.deepspeed.comet"), Json({{"enabled", true}, {"project", "p"}}));
        QCOMPARE(plan["launch"],
                 Json::parse(
                     "{"
                     "\"args\": [\"--tracker\", \"${WANDB_KEY}\", \"--wandb_token=${WANDB_TOKEN}\", \"--seed\", \"7\"],"
                     "\"env\": {\"WANDB_PROJECT\": \"p\"}, \"secrets\": [\"WANDB_TOKEN\", \"WANDB_KEY\", "
                     "\"COMET_API_KEY\"]}"));
        const Outcome again = runHeadroom({"import", "-"}, compactJson(plan));
        QCOMPARE(again.json(), plan);
        QVERIFY(!again.errors.contains("secret"));
        QVERIFY(runHeadroom({"export", "-", "--format", "launch"}, storedPlan).errors.contains("still holds a secret"));
        QVERIFY(api::estimate(storedPlan).find("secret_left_out") != std::string::npos);
        QVERIFY(api::exportFile(storedPlan, "slurm").find("LEAK") == std::string::npos);
    }

    void noCommandWritesOne()
    {
        const QTemporaryDir folder;
        VERIFY_OK(writeFile(folder.filePath("plan.json"), storedPlan, Overwrite::No));
        verifyNothingLeaks("h() { headroom \"$@\" plan.json --set launch.env.NGC_KEY=LEAK; }; h estimate --json; "
                           "h search --json; h export --bundle out/run; h proposal --json -o out/p.md; "
                           "h proposal -o out/p.html; h import; h diagnose --markdown",
                           folder.path());
        QCOMPARE(readBytes(folder.filePath("plan.json")).value(), storedPlan);
    }

    void noErrorQuotesOne()
    {
        QVERIFY(api::estimate("{\"api_key\": \"LEAK\n}").find("LEAK") == std::string::npos);
        const QTemporaryDir folder;
        verifyNothingLeaks(
            "T=hf_LEAKaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa; for set in $T launch.secrets=$T training.method=$T "
            "model=https://a:LEAK@hub.example/m; do headroom estimate --set $set && exit 1; done; "
            "! echo '{\"a\": \"'$T | headroom estimate -",
            folder.path());
    }
};

HEADROOM_TEST(TestLeaks)
#include "tst_leaks.moc"
