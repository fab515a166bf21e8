#include "core/model/catalog.h"
#include "core/plan/planjson.h"
#include "core/resolve/resolve.h"
#include "core/step/parametercounts.h"
#include "tests/support/evidence.h"
#include "tests/support/testing.h"

#include <QFile>

using namespace headroom;
using namespace headroom::testing;

class TestNewFamilies : public QObject {
    Q_OBJECT

    static Json countedByTransformers()
    {
        QFile file(sourcePath("tests/data/evidence/own-parameter-counts.json"));
        return file.open(QIODevice::ReadOnly) ? Json::parse(file.readAll().toStdString()) : Json();
    }

    static Result<Model> modelFrom(const char* config) { return modelFromConfig(Json::parse(config)); }

private Q_SLOTS:
    void countsAsTransformersAndPeftDo_data()
    {
        QTest::addColumn<QByteArray>("text");
        const Json counts = countedByTransformers();
        QVERIFY(counts.size() >= 16);
        for (const auto& item : counts.items())
            QTest::newRow(item.key().c_str()) << QByteArray::fromStdString(item.value().dump());
    }

    void countsAsTransformersAndPeftDo()
    {
        QFETCH(QByteArray, text);
        const Json counted = Json::parse(text.toStdString());
        Plan plan = planWith({"training.method=lora", "training.lora.rank=16", "training.lora.targets=all-linear"});
        const auto set = setValue(plan, "model", counted.at("config"));
        VERIFY_OK(set);
        QCOMPARE(plan.model->unmodelled, QStringList());
        QCOMPARE(plan.model->shape.parameters(), counted.at("total").get<Count>());
        QCOMPARE(countParameters(resolve(plan).value()).trainable, counted.at("lora_r16_all_linear").get<Count>());
    }

    // The catalog leans on the families' defaults, and spells Gemma 4's head sizes the older way.
    void catalogHasTheCountedShapes_data()
    {
        QTest::addColumn<QString>("counted");
        const std::pair<const char*, const char*> rows[] = {
            {"gemma-3-4b-it", "gemma3 4B"},
            {"gemma-3-12b-it", "gemma3 12B"},
            {"gemma-3-27b-it", "gemma3 27B"},
            {"gemma-4-E2B-it", "gemma4 with shared keys, per-layer inputs, vision and audio"},
            {"gemma-4-26B-A4B-it", "gemma4 with experts"},
            {"gemma-4-31B-it", "gemma4 dense"},
            {"GLM-4.5-Air", "glm4_moe 106B"},
            {"GLM-4.5", "glm4_moe 355B"},
            {"Llama-4-Scout-17B-16E", "llama4 defaults"},
            {"Llama-4-Maverick-17B-128E", "llama4_text interleaved"},
            {"Qwen3.5-4B", "qwen3_5_text tied"},
            {"Qwen3.5-9B", "qwen3_5 defaults"},
            {"Qwen3.5-35B-A3B", "qwen3_5_moe defaults"},
            {"Qwen3-Next-80B-A3B-Instruct", "qwen3_next defaults"},
            {"SmolLM3-3B", "smollm3 defaults"}};
        for (const auto& [name, counted] : rows)
            QTest::newRow(name) << QString(counted);
    }

    void catalogHasTheCountedShapes()
    {
        QFETCH(QString, counted);
        const ModelPtr model = catalogModel(QTest::currentDataTag());
        QVERIFY(model);
        QCOMPARE(model->shape.parameters(), countedByTransformers().at(counted.toStdString()).at("total").get<Count>());
    }

    void followsTheTraces()
    {
        std::vector<double> errors;
        for (const Evidence& trace : evidence("own-families.jsonl"))
            errors.push_back(percentError(trace.estimate.usage(Pool::Gpu).peak().total.count,
                                          trace.observed("gpu_allocated_bytes")));
        QVERIFY(errors.size() >= 19);
        QVERIFY(quantileOfSizes(errors, 0.5) < 2);
        QVERIFY(quantileOfSizes(errors, 0.9) < 4);
    }

    void refusesWithTheNestedKey_data()
    {
        QTest::addColumn<QString>("key");
        const std::pair<const char*, const char*> rows[] = {
            {R"({"model_type": "gemma3"})", "text_config"},
            {R"({"model_type": "llama4", "text_config": [1]})", "text_config"},
            {R"({"model_type": "qwen3_5", "text_config": {"hidden_size": "wide"}})", "text_config.hidden_size"},
            {R"({"model_type": "qwen3_5_text", "full_attention_interval": 0})", "full_attention_interval"},
            {R"({"model_type": "gemma4", "text_config": {}, "audio_config": {"hidden_size": -1}})",
             "audio_config.hidden_size"},
            {R"({"model_type": "gemma4_text", "num_kv_shared_layers": 30})", "num_kv_shared_layers"},
            {R"({"model_type": "gemma4_text", "enable_moe_block": true})", "num_experts"},
            {R"({"model_type": "gemma4_text", "per_layer_config": {"05": {"head_dim": 1.5}}})",
             "per_layer_config.05.head_dim"},
            {R"({"model_type": "gemma4_text", "per_layer_config": {"0": {"head_dim": 8}, "1": {"head_dim": 16},
                 "2": {"head_dim": 32}}})",
             "layer_types"}};
        for (const auto& [config, key] : rows)
            QTest::newRow(config) << QString(key);
    }

    void refusesWithTheNestedKey()
    {
        QFETCH(QString, key);
        const auto model = modelFrom(QTest::currentDataTag());
        QVERIFY(!model);
        QVERIFY2(model.error().message.startsWith(key + ':'), qPrintable(model.error().message));
    }

    void aQuantizedCheckpointIsNotModelled()
    {
        for (const char* config : {R"({"model_type": "llama4", "text_config": {}, "quantization_config": {}})",
                                   R"({"model_type": "llama4", "text_config": {"quantization_config": {}}})"})
            QCOMPARE(modelFrom(config).value().unmodelled, QStringList{"quantization_config"});
    }

    void saysWhatItAssumes_data()
    {
        QTest::addColumn<QByteArray>("finding");
        QTest::addColumn<bool>("raised");
        const std::tuple<const char*, const char*, bool> rows[] = {
            {"model=gemma-3-4b-it", "text_only", true},
            {"model=gemma-3-1b-it", "text_only", false},
            {"model=Qwen3.5-9B", "text_only", true},
            {"model=Qwen3.5-4B", "linear_attention_fallback", true},
            {"model=gemma-4-31B-it training.attention=flash", "flash_unsupported", true},
            {"model=Llama-4-Scout-17B-16E training.attention=flash", "flash_unsupported", true},
            {"model=gemma-3-12b-it training.attention=flash software.transformers=5.17", "flash_unsupported", false},
            {"model=gemma-4-31B-it training.method=lora training.lora.targets=q_proj launch.script=mine.py",
             "target_in_towers", true},
            {"model=gemma-4-31B-it training.method=lora", "target_in_towers", false},
            {"model=gemma-4-E2B-it software.transformers=5.4", "newer_than_software", true}};
        for (const auto& [settings, finding, raised] : rows)
            QTest::newRow(settings) << QByteArray(finding) << raised;
    }

    void saysWhatItAssumes()
    {
        QFETCH(QByteArray, finding);
        QFETCH(bool, raised);
        QCOMPARE(hasFinding(runWith(QString(QTest::currentDataTag()).split(' ')).findings, finding), raised);
    }
};

HEADROOM_TEST(TestNewFamilies)

#include "tst_newfamilies.moc"
