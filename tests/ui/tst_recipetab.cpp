#include "core/base/files.h"
#include "tests/support/testing.h"
#include "tests/ui/windowdriver.h"

#include <QDir>
#include <QPushButton>

using namespace headroom;
using namespace headroom::testing;

class TestRecipeTab : public QObject {
    Q_OBJECT

    const QByteArray m_recipe =
        readBytes(sourcePath("tests/data/recipes/llamafactory/lora.yaml")).value() + "hf_hub_token: hunter2abc\n";

private Q_SLOTS:
    void init() { forgetEarlierWindows(); }

    void showsADiffAndAsksBeforeSavingOverTheOriginal()
    {
        WindowDriver user;
        const QString path = user.write("mine.yaml", m_recipe);
        user.drop({path});
        QTRY_VERIFY(user.shows("recipeText"));
        QVERIFY(!user.text("recipeText").contains("\n+ ") && !user.find("saveOverRecipe")->isEnabled());
        user.drag("batchSlider", {"1"});
        QVERIFY(
            user.text("recipeText").contains("\n- per_device_train_batch_size: 2\n+ per_device_train_batch_size: 1\n"));
        QVERIFY(!user.text("recipeText").contains("hunter2"));

        user.click("saveOverRecipe");
        QCOMPARE(readBytes(path).value(), m_recipe);
        user.click("replace");
        QCOMPARE(readBytes(path).value(), QByteArray(m_recipe).replace("batch_size: 2", "batch_size: 1"));
        QVERIFY(!user.text("recipeText").contains("\n+ "));
    }

    void doesNotSaveOverWhatHasChangedMeanwhile()
    {
        WindowDriver user;
        const QString path = user.write("mine.yaml", m_recipe);
        user.drop({path});
        QTRY_VERIFY(user.shows("recipeText"));
        user.drag("batchSlider", {"1"});
        user.write("mine.yaml", m_recipe + "seed: 7\n");
        user.click("saveOverRecipe");
        QVERIFY(!user.shows("replace"));
        QCOMPARE(readBytes(path).value(), m_recipe + "seed: 7\n");
    }

    void aNewConfigIsNamedAsTheOldOneWas()
    {
        WindowDriver user;
        QDir(user.folder.path()).mkpath("sub/.git");
        QDir(user.folder.path()).mkpath("sub/job");
        user.write("sub/job/ds.json", R"({"zero_optimization": {"stage": 2}})");
        user.drop({user.write("sub/job/mine.yaml", m_recipe + "deepspeed: ds.json\n")});
        QTRY_VERIFY(user.shows("recipeText"));
        user.drag("shardingSlider", {"ZeRO-3"});
        user.click("saveOverRecipe");
        user.click("replace");
        QVERIFY(
            readText(user.folder.filePath("sub/job/mine.yaml")).value().contains("\ndeepspeed: mine_ds_config.json\n"));
        QVERIFY(readText(user.folder.filePath("sub/job/mine_ds_config.json")).value().contains(R"("stage": 3)"));
    }

    void writesANewRecipeForAChosenTool()
    {
        WindowDriver user;
        user.clickTab("formats", 0);
        user.choose("recipeTool", "Axolotl");
        user.click("saveConfig");
        user.answerFileDialog(user.folder.filePath("new.yaml"));
        QVERIFY(readText(user.folder.filePath("new.yaml")).value().contains("\nbase_model: "));
    }
};

HEADROOM_TEST(TestRecipeTab)
#include "tst_recipetab.moc"
