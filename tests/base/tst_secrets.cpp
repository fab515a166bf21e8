#include "core/base/secrets.h"
#include "tests/support/testing.h"

using namespace headroom;

// Every secret here is made up.
class TestSecrets : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void knowsSecretsByName()
    {
        for (const char* name :
             {"HF_TOKEN", "--hub-token", "hubToken", "HF_TOKEN_2", "HF_WRITE_TOKEN", "--token", "WANDB_KEY", "apikey",
              "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "DB_PASS", "GITHUB_PAT", "--deploy_token",
              "SLACK_WEBHOOK_URL", "AZURE_STORAGE_CONNECTION_STRING", "comet.api_key", "--push_to_hub_token",
              "--api_keys"})
            QVERIFY2(isSecretValue(name, "opensesame"), name);
        for (const char* name : {"--use_wandb", "ACME_KEY", "--key", "OSS_SK"}) {
            QVERIFY2(isSecretValue(name, "k3Jd92mQx7"), name);
            QVERIFY2(!isSecretValue(name, "messages"), name);
        }
        QVERIFY(isSecretValue("ACME_KEY", "abc-123"));
        QVERIFY(isSecretValue("--tracker", QString("0a1b").repeated(10)));
    }

    // Options of transformers, TRL, Axolotl, LLaMA-Factory, ms-swift, OpenRLHF and the Hub's client.
    void leavesOrdinaryOptions()
    {
        const QString commit = QString("0a1b").repeated(10);
        const std::pair<const char*, QString> options[] = {
            {"--eos_token", "<|im_end|>"},
            {"--pad_token", "endoftext"},
            {"--sentinel_token", "<extra_id_0>"},
            {"--max_tokens", "4096"},
            {"--max_new_token", "102400"},
            {"--pad_token_id", "151643"},
            {"--tokenizer_name", "org/Tok3nizerV2"},
            {"--use_auth_token", "True"},
            {"--token", "false"},
            {"--input_key", "context_messages"},
            {"--chosen_key", "response1a2b3c"},
            {"--teacher_key", "answer_v2"},
            {"--revision", commit},
            {"--model_revision", commit},
            {"--use_wandb", "True"},
            {"--average_tokens_across_devices", "true"},
            {"--additional_special_tokens", "a1b2c3d4e5"},
            {"--author", "opensesame"},
            {"--patch_size", "14"},
            {"TOKENIZERS_PARALLELISM", "false"},
            {"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"},
            {"HF_TOKEN_PATH", "tokens/hub"},
            {"GOOGLE_APPLICATION_CREDENTIALS", "/srv/account.json"},
            {"PYTHONPATH", "src"},
            {"PWD", "/srv/run"},
            {"--hub_token", "${HF_TOKEN}"},
        };
        for (const auto& [name, value] : options)
            QVERIFY2(!isSecretValue(name, value), name);
    }

    void hidesThemInText_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("hidden");
        const QString tail = QString("Zq7").repeated(12);
        for (const char* prefix : {"hf_", "ghp_", "github_pat_", "glpat-", "sk-proj-", "xoxb-", "wandb_v1_"})
            QTest::newRow(prefix) << "login(" + (prefix + tail) + ')' << "login(<token>)";
        const auto row = [](const char* name, const QString& text, const char* secret) {
            QTest::newRow(name) << text << QString(text).replace(secret, "<token>");
        };
        row("a password in a URL", "http://ana:p@ss@proxy:3128/a", "p@ss");
        row("with a slash", "s3://id:ab/cd@bucket/a", "ab/cd");
        row("without a scheme", "proxy=ana:sesame@proxy.example:3128", "sesame");
        row("a token as the user", "https://abcdabcdabcdabcd@git.example/a.git", "abcdabcdabcdabcd");
        row("a signed URL", "https://a.example/d?sv=1&sig=abc%3D&se=2", "abc%3D");
        row("a token in a query", "https://a.example/d?access_token=abc&x=2", "abc");
        row("a bot", "https://a.example/bot123456789:abcdefghijklmnopqrstuvwxyz/send",
            "123456789:abcdefghijklmnopqrstuvwxyz");
        row("a webhook", "https://a.example/bot/v2/hook/77aa-bb", "77aa-bb");
        row("JSON", R"({"api_key": "a b", "n": 1})", "a b");
        row("JSON in JSON", "{\\\"api_key\\\": \\\"abc\\\"}", "abc");
        row("a logged command", "['t.py', '--hub_token', 'abc', '--bf16']", "abc");
        row("a flag", "t.py --password a,b --bf16", "a,b");
        row("a connection string", "AccountName=a;AccountKey=ab+c==;Suffix=net", "ab+c==");
        row("a header", "Authorization: Bearer abc.def", "abc.def");
        row("a login", "wandb login --relogin abcdabcdabcd", "abcdabcdabcd");
    }

    void hidesThemInText()
    {
        QFETCH(QString, text);
        QFETCH(QString, hidden);
        QCOMPARE(withoutSecrets(text), hidden);
    }

    void leavesOrdinaryText()
    {
        for (const char* text :
             {"/data/hf_home_of_the_whole_research_group/hub", "runs/sk-learn-baseline-second-attempt",
              "hub_token: a plan has no such key.", "git@github.com:org/repo.git", "ssh://git@host.example/repo",
              "http://host:8080/a@b", "docker://nvcr.io/pytorch:24.01@sha256:00ff", "--include worker-0:0,1@worker-1:0",
              "hf://datasets/org/name@main", "https://ana:${PROXY_PASSWORD}@proxy", "hub_token=None, eos_token='</s>'",
              R"({"use_auth_token":true,"num_key_value_heads":8})", "KeyError: 'model.embed_tokens.weight'",
              "snapshots/0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b/config.json"})
            QCOMPARE(withoutSecrets(text), text);
    }
};

HEADROOM_TEST(TestSecrets)
#include "tst_secrets.moc"
