#include "core/inventory/inventory.h"
#include "core/resolve/resolve.h"
#include "core/resolve/savedplan.h"
#include "tests/support/testing.h"

using namespace headroom;
using namespace headroom::testing;

namespace {

Json closedObject(const Json& properties = Json::object())
{
    return {{"type", "object"}, {"additionalProperties", false}, {"properties", properties}};
}

Json schemaOf(const Setting& setting)
{
    switch (setting.type) {
    case SettingType::Flag: return {{"type", "boolean"}};
    case SettingType::Integer:
    case SettingType::Number:
        return {{"type", setting.type == SettingType::Integer ? "integer" : "number"},
                {"minimum", jsonNumber(setting.least)},
                {"maximum", jsonNumber(setting.most)}};
    case SettingType::Choice: return {{"enum", QStringList(setting.choices.begin(), setting.choices.end())}};
    case SettingType::Text: return {{"type", "string"}};
    case SettingType::TextList: return {{"type", Json::array({"array", "string"})}, {"items", {{"type", "string"}}}};
    case SettingType::Version: return {{"type", "string"}, {"pattern", "^v?[0-9]+\\.[0-9]+"}};
    case SettingType::Object: break;
    }
    return {{"type", "object"}};
}

Json titled(const char* title, const Json& properties)
{
    Json schema{{"$schema", "https://json-schema.org/draft/2020-12/schema"}, {"title", title}};
    schema.update(closedObject({{"headroom", {{"const", planFormat}, {"description", "The format's version."}}}}));
    schema["properties"].update(properties);
    return schema;
}

Json planSchema()
{
    Json schema = titled("Headroom plan",
                         {{"$schema", {{"type", "string"}}},
                          {"model",
                           {{"type", Json::array({"string", "object"})},
                            {"description", "A catalog name, the path of a config.json, or such a config."}}}});
    for (const Setting& setting : settings()) {
        Json* section = &schema;
        for (const QString& name : setting.key().split('.')) {
            section = &(*section)["properties"][name.toStdString()];
            if (section->is_null())
                *section = closedObject();
        }
        *section = schemaOf(setting);
        (*section)["description"] = setting.help;
    }
    setJsonAt(schema, "properties.hardware.properties.gpu.type", Json::array({"string", "object"}));
    return schema;
}

Json inventorySchema()
{
    const Json machine = closedObject({{"name", {{"type", "string"}}},
                                       {"hardware", jsonAt(planSchema(), "properties.hardware")},
                                       {"unsettled_gpu", {{"type", "string"}}}});
    Json schema = titled("Headroom inventory",
                         {{"machines", {{"type", "array"}, {"maxItems", maxMachines}, {"items", machine}}},
                          {"prices", {{"type", "object"}, {"additionalProperties", {{"type", "number"}}}}},
                          {"findings", {{"type", "array"}}}});
    schema["required"] = Json::array({"machines"});
    return schema;
}

Json storedJson(const QString& path)
{
    return parseJson(readText(sourcePath(path)).value()).value();
}

} // namespace

class TestFormats : public QObject {
    Q_OBJECT

private Q_SLOTS:
    // HEADROOM_UPDATE_DOCS=1 rewrites them.
    void theSchemasAreTheSettingsTable()
    {
        for (const auto& [path, schema] : {std::pair{"packaging/plan.schema.json", planSchema()},
                                           {"packaging/inventory.schema.json", inventorySchema()}}) {
            if (qEnvironmentVariableIsSet("HEADROOM_UPDATE_DOCS"))
                QVERIFY(writeFile(sourcePath(path), prettyJson(schema), Overwrite::Yes));
            QVERIFY2(storedJson(path) == schema, "out of date: run this test with HEADROOM_UPDATE_DOCS=1");
        }
    }

    // These files are never edited: every later release must open them, and lose nothing.
    void filesOfTheFirstFormatOpenWhole()
    {
        for (const char* name : {"deepspeed", "fsdp", "qlora"}) {
            const Json stored = storedJson(QStringLiteral("tests/data/format-1/%1.json").arg(name));
            const auto plan = planFromJson(stored);
            VERIFY_OK(plan);
            QVERIFY(resolve(*plan));
            Json saved = toSavedJson(*plan);
            QCOMPARE(saved["software"].erase("trl"),
                     1U); // saving pins the one version that these files could not state
            QCOMPARE(nlohmann::json(saved), nlohmann::json(stored));
        }
        const Json stored = storedJson("tests/data/format-1/inventory.json");
        QCOMPARE(nlohmann::json(toJson(inventoryFromJson(stored).value())), nlohmann::json(stored));
    }
};

HEADROOM_TEST(TestFormats)
#include "tst_formats.moc"
