#include "core/base/files.h"
#include "core/headroom/headroom.h"
#include "tests/support/testing.h"

using namespace headroom;
using namespace headroom::testing;

class TestLibrary : public QObject {
    Q_OBJECT

    static QByteArray contents(const char* path) { return readBytes(sourcePath(path)).value(); }
    static Json printed(const QString& command, const QByteArray& input)
    {
        return runHeadroom({command, "-", "--json"}, input).json();
    }

private Q_SLOTS:
    void answersAsTheCommandsDo()
    {
        const QByteArray plan = contents("resources/examples/alma-gemma.json");
        Json estimate = Json::parse(api::estimate(plan.toStdString()));
        estimate.update(Json::parse(api::fixes(plan.toStdString())));
        QCOMPARE(estimate, printed("estimate", plan));
        QCOMPARE(Json::parse(api::search(plan.toStdString())), printed("search", plan));

        const QByteArray log = contents("tests/data/reports/origin-five-v100-fsdp-oom.txt");
        QCOMPARE(Json::parse(api::importText(log.toStdString()))["plan"], printed("import", log)["plan"]);
        QCOMPARE(Json::parse(api::diagnose(log.toStdString()))["cause"], "gpu_oom");
        QCOMPARE(jsonAt(Json::parse(api::inventory("a slots=4\n"))["machines"][0], "hardware.gpus_per_node"), 4);
    }

    void badInputIsAnErrorObject()
    {
        const std::string plan = contents("resources/examples/starter.json").toStdString();
        for (const std::string& answer : {api::estimate("{"), api::estimate("{}"), api::search(plan, "best"),
                                          api::exportFile(plan, "pdf"), api::inventory("")})
            QVERIFY2(Json::parse(answer).at("error").is_string(), answer.c_str());
    }
};

HEADROOM_TEST(TestLibrary)
#include "tst_library.moc"
