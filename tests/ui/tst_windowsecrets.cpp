#include "core/base/files.h"
#include "core/plan/planjson.h"
#include "tests/ui/windowdriver.h"
#include "ui/persistence/recovery.h"

using namespace headroom;
using namespace headroom::testing;

class TestWindowSecrets : public QObject {
    Q_OBJECT

    static constexpr const char* storedPlan =
        R"({"model": "gpt2", "hardware": {"gpu": "RTX-4090"}, "launch": {"env": {"WANDB_KEY": "LEAK", "A": "b"}}})";

    static bool isPrivate(const QString& path)
    {
        return QFile::exists(path) && !(QFile::permissions(path) & (QFile::ReadGroup | QFile::ReadOther));
    }

private Q_SLOTS:
    void init() { forgetEarlierWindows(); }

    void aPlansFileChangesOnlyWhenItIsSaved()
    {
        WindowDriver user;
        const QString path = user.write("plan.json", storedPlan);
        user.drop({path});
        QTRY_COMPARE(user.plan().launch.secrets, QStringList{"WANDB_KEY"});
        const Findings& findings = user.window.document().draft().importFindings;
        QVERIFY(message(findings.back()).contains("still holds a secret"));
        QCOMPARE(readBytes(path).value(), storedPlan);
        user.press(QKeySequence::Save);
        QVERIFY(!readBytes(path)->contains("LEAK"));
        QVERIFY(!message(findings.back()).contains("still holds a secret"));
    }

    void anEditLeavesOneOutOfTheRecoveryCopy()
    {
        WindowDriver user;
        Plan plan = user.plan();
        plan.launch.args = QStringList{"--hub_token", "LEAK"};
        user.window.document().edit(plan, "Edit");
        QVERIFY(hasFinding(user.window.document().draft().importFindings, "secret_left_out"));
        const auto copies = [] { return QDir(Recovery::folder()).entryInfoList({"*.json"}); };
        QTRY_COMPARE(copies().size(), 1);
        const QString copy = copies().front().filePath();
        QVERIFY(readBytes(copy)->contains("${HUB_TOKEN}") && !readBytes(copy)->contains("LEAK"));
        QVERIFY(isPrivate(copy) && isPrivate(Recovery::folder()));
    }

    void copiesThatExistBecomePrivate()
    {
        const QString copy = Recovery::folder() + "/left.json";
        const QString damaged = Recovery::folder() + "/older.json.damaged";
        QVERIFY(QDir().mkpath(Recovery::folder()));
        VERIFY_OK(writeFiles({{copy, storedPlan}, {damaged, "{"}}, Overwrite::No));
        for (const QString& path : {Recovery::folder(), copy, damaged})
            QVERIFY(QFile::setPermissions(path, QFile::permissions(path) | QFile::ReadGroup | QFile::ReadOther));
        QCOMPARE(Recovery::leftovers().plan.launch.env.json(), Json({{"A", "b"}}));
        QVERIFY(isPrivate(Recovery::folder()) && isPrivate(copy) && isPrivate(damaged));
        QVERIFY(!readBytes(copy)->contains("LEAK"));
    }
};

HEADROOM_TEST(TestWindowSecrets)
#include "tst_windowsecrets.moc"
