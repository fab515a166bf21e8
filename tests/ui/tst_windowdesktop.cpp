#include "core/base/files.h"
#include "core/plan/planjson.h"
#include "tests/ui/windowdriver.h"
#include "ui/language.h"
#include "ui/style/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QMenuBar>
#include <QPushButton>
#include <QScrollArea>
#include <QSplitter>
#include <QTabBar>

using namespace headroom;
using namespace headroom::testing;

class TestWindowDesktop : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { forgetEarlierWindows(); }
    void cleanupTestCase()
    {
        forgetEarlierWindows();
        applyAppearance(Appearance::Light);
    }

    void savesAndOpensFromTheRecentFiles()
    {
        WindowDriver user;
        const QString path = user.folder.filePath("R&D plan.json");
        user.drag("batchSlider", {"6"});
        user.press(QKeySequence::Save);
        user.answerFileDialog(path);
        QVERIFY(!user.window.isWindowModified() && user.window.windowTitle().startsWith("R&D plan.json"));
        user.click("batchBox");
        user.press(QKeySequence::SelectAll);
        user.typeText("8"); // with no Enter
        user.click("saveButton");
        QCOMPARE(loadPlan(path).value().training.microBatch.value(), 8);

        user.trigger("alpaca-fsdp", "examples");
        QCOMPARE(user.text("gpusBox"), "5");
        QVERIFY(!user.find("undoButton")->isEnabled());
        user.trigger(path, "recent");
        QCOMPARE(user.text("batchBox"), "8");
    }

    void closingAsksAboutChanges()
    {
        WindowDriver user;
        user.drag("batchSlider", {"6"});
        user.press(Qt::CTRL | Qt::Key_Q);
        user.press(Qt::Key_Escape);
        QVERIFY(user.window.isVisible());

        user.press(Qt::CTRL | Qt::Key_Q);
        user.click("saveChanges");
        user.answerFileDialog(user.folder.filePath("kept.json"));
        QVERIFY(!user.window.isVisible());
        QCOMPARE(loadPlan(user.folder.filePath("kept.json")).value().training.microBatch.value(), 6);
    }

    void aFailedSaveKeepsTheWindowOpen()
    {
        WindowDriver user;
        user.drop({user.write("gone/plan.json", R"({"model": "Llama-2-7b-hf", "hardware": {"gpu": "H200"}})")});
        user.drag("batchSlider", {"6"});
        QDir(user.folder.filePath("gone")).removeRecursively();
        user.press(Qt::CTRL | Qt::Key_Q);
        user.click("saveChanges");
        QVERIFY(user.window.isVisible() && user.window.isWindowModified());
        QVERIFY(user.text("noticeText").contains("gone/plan.json"));
    }

    void aBadFileIsReportedAndThePlanStays()
    {
        WindowDriver user;
        user.click("openButton");
        user.answerFileDialog(user.write("typo.json", R"({"headroom": 1, "training": {"micro_bach": 2}})"));
        QVERIFY2(user.text("noticeText").contains("Did you mean training.micro_batch"),
                 qPrintable(user.text("noticeText")));
        QCOMPARE(user.text("modelPicker"), "Llama-3.1-8B");
    }

    void aDroppedConfigIsImportedWithItsAssumptionsMarked()
    {
        WindowDriver user;
        user.drop({user.write("ds.json", R"({"train_micro_batch_size_per_gpu": 3, // by hand
                                             "zero_optimization": {"stage": 2},})")});
        QCOMPARE(user.text("batchBox"), "3");
        QCOMPARE(user.text("shardingBox"), "ZeRO-2");
        QVERIFY(user.text("noticeText").contains("Model"));
        const auto isMarked = [&](const char* row) {
            return user.find(row)->findChild<QWidget*>("assumed")->isVisible();
        };
        QVERIFY(isMarked("sequenceRow") && !isMarked("batchRow"));
        user.drag("sequenceSlider", {"768"});
        QVERIFY(!isMarked("sequenceRow"));
        QVERIFY(user.window.document().path().isEmpty()); // Save must not replace the ds_config with a plan
        user.press(QKeySequence::Undo);
        user.press(QKeySequence::Undo);
        QCOMPARE(user.text("shardingBox"), "ZeRO-3");
    }

    void aDroppedModelChangesOnlyTheModel()
    {
        WindowDriver user;
        user.drop({user.write("tiny/config.json", R"({"model_type": "llama", "vocab_size": 1000, "hidden_size": 64,
            "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4})")});
        QCOMPARE(user.run().shape().hidden, 64);
        QCOMPARE(user.text("gpusBox"), "8");
        QCOMPARE(user.text("shardingBox"), "ZeRO-3");
    }

    void dialogsOpen_data()
    {
        QTest::addColumn<QString>("button");
        QTest::addColumn<QByteArray>("dialog");
        QTest::newRow("paste") << "pasteButton" << QByteArray("headroom::PasteDialog");
        QTest::newRow("search") << "searchButton" << QByteArray("headroom::SearchDialog");
        QTest::newRow("machines") << "machinesButton" << QByteArray("headroom::InventoryDialog");
    }

    void dialogsOpen()
    {
        QFETCH(QString, button);
        QFETCH(QByteArray, dialog);
        WindowDriver user;
        user.click(button);
        QVERIFY(QApplication::activeModalWidget() && QApplication::activeModalWidget()->inherits(dialog));
    }

    void droppedToolOutputGoesToTheMachines()
    {
        WindowDriver user;
        user.drop({user.write(
            "gpus.txt", "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-1)\nGPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-2)\n")});
        QVERIFY(QApplication::activeModalWidget()
                && QApplication::activeModalWidget()->inherits("headroom::InventoryDialog"));
    }

    void aCrashLeavesAPlanToRestore()
    {
        const auto copies = [] { return QDir(Recovery::folder()).entryInfoList({"*.json"}); };
        {
            WindowDriver crashing;
            crashing.drag("batchSlider", {"12"});
            QTRY_COMPARE(copies().size(), 1);
            QVERIFY(Recovery::abandonedCopies().isEmpty()); // its window is alive
            QVERIFY(QFile::copy(copies().front().filePath(), Recovery::folder() + "/left.json"));
        }
        QCOMPARE(copies().size(), 1);
        WindowDriver user;
        user.window.resume();
        user.settle();
        user.trigger("light"); // builds the window anew
        user.click("restore");
        QCOMPARE(user.text("batchBox"), "12");
        QVERIFY(user.window.isWindowModified() && Recovery::abandonedCopies().isEmpty());
    }

    void theLayoutIsRemembered()
    {
        {
            WindowDriver first;
            first.click("workloadFold");
            first.clickTab("formats", 3);
            first.find<QSplitter>("controlsSplitter")->setSizes({400, 1039});
            first.window.close();
        }
        WindowDriver user;
        user.window.resume();
        user.window.resize(1440, 900);
        user.settle();
        QVERIFY(user.shows("workload.samples"));
        QCOMPARE(user.find<QTabBar>("formats")->currentIndex(), 3);
        QCOMPARE(user.find("controls")->width(), 400);
    }

    void languageAndThemeChangeAndThePlanStays()
    {
        WindowDriver user;
        user.drag("batchSlider", {"3"});
        user.clickTab("formats", 3);
        const QString script = user.text("configText");
        user.trigger("zh_CN");
        user.trigger("dark");
        QCOMPARE(user.text("openButton"), "打开");
        QCOMPARE(QCoreApplication::translate("QPlatformTheme", "Cancel"), "取消");
        QCOMPARE(user.window.grab().toImage().pixelColor(user.find("answer")->mapTo(&user.window, QPoint(5, 5))),
                 darkTheme().page);
        QCOMPARE(user.text("configText"), script);
        QCOMPARE(MainWindow::savedLanguage(), "zh_CN");
        user.press(QKeySequence::Undo);
        QCOMPARE(user.text("batchBox"), "2");
        user.trigger("en");
        QCOMPARE(user.text("openButton"), "Open");
    }

    void nothingIsClippedAt1280By720_data()
    {
        QTest::addColumn<QString>("language");
        for (const Language& language : languages())
            QTest::newRow(language.code) << language.code;
    }

    void nothingIsClippedAt1280By720()
    {
        QFETCH(QString, language);
        WindowDriver user;
        user.trigger(language);
        user.trigger("alpaca-fsdp", "examples");
        user.window.resize(1280, 720);
        for (const char* fold : {"launch", "software", "hardware", "strategy", "training", "lora", "workload"})
            user.click(fold + QString("Fold"));
        QCOMPARE(user.window.size(), QSize(1280, 720));
        for (const QScrollArea* area : user.window.findChildren<QScrollArea*>())
            QCOMPARE(area->widget()->width(), area->viewport()->width());
        for (const QLabel* label : user.window.findChildren<QLabel*>()) {
            const bool whole = label->wordWrap()
                ? label->height() >= label->heightForWidth(label->width())
                : label->width() >= label->fontMetrics().horizontalAdvance(label->text());
            QVERIFY2(whole || !label->isVisible(), qPrintable(label->text()));
        }
        QVERIFY(user.find("formats")->width() >= user.find("formats")->sizeHint().width());
    }
};

HEADROOM_TEST(TestWindowDesktop)
#include "tst_windowdesktop.moc"
