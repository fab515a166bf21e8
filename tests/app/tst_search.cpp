#include "tests/support/testing.h"

#include <QRegularExpression>

using namespace headroom;
using namespace headroom::testing;

class TestSearchCommand : public QObject {
    Q_OBJECT

    static QString pathOf(const QString& example) { return sourcePath("resources/examples/" + example + ".json"); }

private Q_SLOTS:
    void itsPlansPassTheCheck()
    {
        const Json result =
            runHeadroom({"search", pathOf("starter"), "--json", "--lock", "strategy.zero_stage"}).json();
        QVERIFY(result.at("tried") > 0 && !result.at("plans").empty());
        for (const Json& found : result.at("plans")) {
            QVERIFY(jsonAt(found, "plan.strategy.zero_stage") == 3);
            QCOMPARE(runHeadroom({"estimate", "-", "--check"}, compactJson(found.at("plan"))).status, 0);
        }
    }

    void aFixsOptionsCanBePasted()
    {
        const QString text = runHeadroom({"estimate", pathOf("alpaca-fsdp")}).output;
        const QStringList options = QRegularExpression("--set .*").match(text).captured().split(' ');
        QCOMPARE(runHeadroom({"estimate", pathOf("alpaca-fsdp"), "--check"}).status, 1);
        QCOMPARE(runHeadroom(QStringList{"estimate", pathOf("alpaca-fsdp"), "--check"} + options).status, 0);
    }

    void onlyASingleEstimateHasFixes()
    {
        QVERIFY(!runHeadroom({"estimate", pathOf("alma-gemma"), "--json"}).json().at("fixes").empty());
        const QByteArray line = R"({"model": "gemma-7b", "hardware": {"gpu": "T4"}})";
        QVERIFY(!runHeadroom({"estimate", "--batch", "-"}, line).json().contains("fixes"));
    }

    void namesABadOption_data()
    {
        QTest::addColumn<QStringList>("options");
        QTest::addColumn<QString>("advice");
        QTest::newRow("goal") << QStringList{"--goal", "fastets"} << "Did you mean fastest?";
        QTest::newRow("lock") << QStringList{"--lock", "zero_stage"} << "Did you mean strategy.zero_stage?";
    }

    void namesABadOption()
    {
        QFETCH(QStringList, options);
        QFETCH(QString, advice);
        const Outcome outcome = runHeadroom(QStringList{"search", pathOf("starter")} + options);
        QCOMPARE(outcome.status, 2);
        QVERIFY2(outcome.errors.contains(options.front()) && outcome.errors.contains(advice),
                 qPrintable(outcome.errors));
    }
};

HEADROOM_TEST(TestSearchCommand)
#include "tst_search.moc"
