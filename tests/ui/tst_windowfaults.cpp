#include "core/base/files.h"
#include "tests/ui/windowdriver.h"
#include "ui/persistence/storedinventory.h"
#include "ui/persistence/storedsettings.h"

#include <QAction>
#include <QFileDialog>
#include <QMenu>
#include <QPrintDialog>
#include <QScreen>
#include <QSettings>
#include <QSplitter>

#ifdef Q_OS_UNIX
#include <csignal>
#include <sys/resource.h>
#endif

using namespace headroom;
using namespace headroom::testing;

// Stored files that are damaged or of a newer format, and writes that fail.
class TestWindowFaults : public QObject {
    Q_OBJECT

    static constexpr const char* newerPlan =
        R"({"headroom": 2, "model": "Llama-2-7b-hf", "hardware": {"gpu": "H200"}})";

    static QByteArray garbage() { return {"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe[=\n", 21}; }
    static QString settingsPath() { return QSettings().fileName(); }
    static bool settingsAreAFile() { return settingsPath().endsWith(".conf"); }
    static QByteArray contentsOf(const QString& path) { return readBytes(path).value_or("unreadable"); }
    static QByteArray damagedCopy(const QString& folder)
    {
        return contentsOf(QDir(folder).entryInfoList({"*.damaged"}).value(0).filePath());
    }

    // A null array puts a folder there.
    static bool put(const QString& path, const QByteArray& contents)
    {
        QFile::remove(path);
        QDir().mkpath(contents.isNull() ? path : QFileInfo(path).path());
        return contents.isNull() || writeFile(path, contents, Overwrite::Yes);
    }

    static void resume(WindowDriver& user)
    {
        user.window.resume();
        user.settle();
    }

    static bool isUsable(WindowDriver& user)
    {
        for (const char* panel : {"controls", "answer", "config"}) {
            const QWidget* widget = user.find(panel);
            const QRect shown = QRect(widget->mapTo(&user.window, QPoint()), widget->size()) & user.window.rect();
            if (shown.width() < 50 || shown.height() < 100)
                return false;
        }
        user.drag("batchSlider", {"6"});
        return user.run().training.microBatch == 6
            && user.window.screen()->geometry().intersects(user.window.geometry());
    }

    static void quitWithoutSaving(WindowDriver& user)
    {
        user.press(Qt::CTRL | Qt::Key_Q);
        user.click("discardChanges");
    }

    // While `act` runs, no file can grow past `room` bytes.
    static bool onAFullDisk([[maybe_unused]] const std::function<void()>& act, [[maybe_unused]] unsigned room = 0)
    {
#ifdef Q_OS_UNIX
        rlimit usual{};
        getrlimit(RLIMIT_FSIZE, &usual);
        const rlimit full{room, usual.rlim_max};
        const auto handler = std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &full);
        act();
        setrlimit(RLIMIT_FSIZE, &usual);
        std::signal(SIGXFSZ, handler);
        return true;
#else
        return false;
#endif
    }

    static void replaceThroughFileDialog(WindowDriver& user, const QString& path)
    {
        qobject_cast<QFileDialog*>(user.find("fileNameEdit")->window())->setOption(QFileDialog::DontConfirmOverwrite);
        user.answerFileDialog(path);
    }

    static bool namesAFullDisk(const QString& message, const QString& path)
    {
        return message.contains(path) && message.contains("cannot write it: File too large");
    }

private Q_SLOTS:
    void init() { forgetEarlierWindows(); }
    void cleanup()
    {
        if (settingsAreAFile())
            QDir().rmdir(settingsPath());
        QFile::remove(Recovery::folder());
        for (const QFileInfo& copy : QDir(dataFolder()).entryInfoList({"*.damaged"}))
            QFile::remove(copy.filePath());
        forgetEarlierWindows();
    }

    void damagedSettingsAreToldAndCopied_data()
    {
        QTest::addColumn<QByteArray>("contents");
        QTest::newRow("binary") << garbage();
        QTest::newRow("cut short") << QByteArray("[General]\nappearance=light\ngeome");
    }
    void damagedSettingsAreToldAndCopied()
    {
        QFETCH(QByteArray, contents);
        if (!settingsAreAFile())
            QSKIP("This system keeps settings in a store of its own.");
        QVERIFY(put(settingsPath(), contents));
        QCOMPARE(MainWindow::savedLanguage(), "");
        {
            WindowDriver user;
            resume(user);
            QVERIFY(user.text("noticeText").contains(settingsPath() + " are damaged"));
            QVERIFY(isUsable(user));
            quitWithoutSaving(user);
        }
        QCOMPARE(damagedCopy(dataFolder()), contents);
        WindowDriver next;
        resume(next);
        QVERIFY(!next.shows("notice"));
    }

    void aFolderInPlaceOfTheSettingsIsTold()
    {
        if (!settingsAreAFile())
            QSKIP("This system keeps settings in a store of its own.");
        QVERIFY(put(settingsPath(), {}));
        WindowDriver user;
        resume(user);
        QVERIFY(user.text("noticeText").contains(settingsPath() + ": this is a folder"));
        QVERIFY(isUsable(user));
        user.click("machinesButton");
        user.click("add");
        QVERIFY2(user.text("report").contains(settingsPath() + ": cannot write it"), qPrintable(user.text("report")));
    }

    void absurdSettingsAreIgnored_data()
    {
        QTest::addColumn<QVariant>("value");
        QSplitter splitter(Qt::Vertical);
        splitter.addWidget(new QWidget);
        splitter.addWidget(new QWidget);
        splitter.setHandleWidth(5000);
        QWidget farAway;
        farAway.setGeometry(-90'000, 90'000, 1, 1);
        QTest::newRow("text") << QVariant("-");
        QTest::newRow("a large number") << QVariant(2'000'000'000);
        QTest::newRow("a negative number") << QVariant(-7);
        QTest::newRow("a list") << QVariant(QStringList{"", "-", "x"});
        QTest::newRow("binary") << QVariant(garbage());
        QTest::newRow("another splitter") << QVariant(splitter.saveState());
        QTest::newRow("a splitter cut short") << QVariant(splitter.saveState().left(20));
        QTest::newRow("off the screen") << QVariant(farAway.saveGeometry());
        QTest::newRow("a geometry cut short") << QVariant(farAway.saveGeometry().left(12));
    }
    void absurdSettingsAreIgnored()
    {
        QFETCH(QVariant, value);
        QVariantMap layout;
        for (const char* key :
             {"controlsSplitter", "resultsSplitter", "comparisonSplitter", "formats", "views", "automatic"})
            layout[key] = value;
        QSettings().setValue("layout", layout);
        for (const char* key : {"geometry", "language", "appearance", "recent", "proposal/paper"})
            QSettings().setValue(key, value);

        WindowDriver user;
        resume(user);
        QCOMPARE(MainWindow::savedLanguage(), "");
        QCOMPARE(MainWindow::savedAppearance(), Appearance::System);
        QCOMPARE(user.find<QSplitter>("controlsSplitter")->orientation(), Qt::Horizontal);
        QVERIFY(isUsable(user));
        Q_EMIT user.find<QMenu>("recent")->aboutToShow();
        QCOMPARE(user.find<QMenu>("recent")->actions().front()->text(), "No files yet");
    }

    void aDamagedRecoveryCopyIsToldOnceAndKept_data()
    {
        QTest::addColumn<QByteArray>("contents");
        QTest::newRow("binary") << garbage();
        QTest::newRow("cut short") << QByteArray(newerPlan).left(10);
        QTest::newRow("empty") << QByteArray("");
        QTest::newRow("a folder") << QByteArray();
    }
    void aDamagedRecoveryCopyIsToldOnceAndKept()
    {
        QFETCH(QByteArray, contents);
        const QString path = Recovery::folder() + "/damaged.json";
        QVERIFY(put(Recovery::folder() + "/good.json", R"({"model": "Llama-2-7b-hf", "hardware": {"gpu": "H200"}})"));
        QVERIFY(put(path, contents));
        WindowDriver user;
        resume(user);
        QVERIFY(user.text("noticeText").contains("cannot be restored: " + path));
        user.click("restore");
        QCOMPARE(user.text("gpuPicker"), "H200");
        QCOMPARE(QDir(Recovery::folder()).entryList({"*.json"}).size(), 1); // the window's own, at once
        QVERIFY(isUsable(user));
        QVERIFY(contents.isNull() ? QFileInfo(path + ".damaged").isDir() : contentsOf(path + ".damaged") == contents);
        QVERIFY(Recovery::leftovers().problems.isEmpty());
    }

    void aFileInPlaceOfTheRecoveryFolderIsTold()
    {
        QVERIFY(put(Recovery::folder(), "mine"));
        WindowDriver user;
        resume(user);
        QVERIFY(user.text("noticeText").contains(Recovery::folder() + " is not a folder"));
        QVERIFY(isUsable(user));
        QCOMPARE(contentsOf(Recovery::folder()), "mine");
    }

    void aDamagedInventoryIsToldAndCopiedBeforeItIsReplaced()
    {
        const QByteArray damaged = QByteArray(R"({"headroom":1,"machines":[{"name":"ours"}]})").chopped(5);
        QSettings().setValue("inventory", QString(damaged));
        WindowDriver user;
        resume(user);
        QVERIFY(user.text("noticeText").contains("Your machines in " + settingsPath()));
        user.click("machinesButton");
        QVERIFY(user.text("report").contains("A copy is in"));
        user.click("add");
        QCOMPARE(storedInventory().inventory.machines.size(), std::size_t{1});
        QCOMPARE(damagedCopy(dataFolder()), damaged);
    }

    void newerFilesAreRefusedAndLeftAlone()
    {
        const QString inventory = R"({"headroom": 2, "racks": []})";
        const QString copy = Recovery::folder() + "/newer.json";
        const QString refusal = "format 2 is from a newer Headroom";
        QSettings().setValue("inventory", inventory);
        QVERIFY(put(copy, newerPlan));
        {
            WindowDriver user;
            resume(user);
            QCOMPARE(user.text("noticeText").count(refusal), 2);
            QVERIFY(!user.shows("discard"));

            const QString plan = user.write("newer.json", newerPlan);
            user.drop({plan});
            QVERIFY2(user.text("noticeText").startsWith(plan) && user.text("noticeText").contains(refusal),
                     qPrintable(user.text("noticeText")));
            QVERIFY(isUsable(user));
            QTRY_COMPARE(QDir(Recovery::folder()).entryList({"*.json"}).size(), 2);
            user.press(QKeySequence::Save);
            user.answerFileDialog(user.folder.filePath("mine.json"));

            user.click("machinesButton");
            user.click("add");
            QVERIFY(user.text("report").contains("lasts only until") && user.text("report").contains(refusal));
            user.click("close");
            user.press(Qt::CTRL | Qt::Key_Q);
            QVERIFY(!user.window.isVisible());
            QCOMPARE(contentsOf(plan), newerPlan);
        }
        QCOMPARE(contentsOf(copy), newerPlan);
        QCOMPARE(QSettings().value("inventory").toString(), inventory);
    }

    void aFullDiskIsToldAndTheOldFileStays_data()
    {
        QTest::addColumn<QString>("dialog");
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("label");
        QTest::newRow("plan") << "" << "saveAs" << "plan.json" << "noticeText";
        QTest::newRow("export") << "" << "export" << "ds_config.json" << "noticeText";
        QTest::newRow("PNG") << "" << "savePng" << "bars.png" << "noticeText";
        QTest::newRow("SVG") << "" << "saveSvg" << "bars.svg" << "noticeText";
        QTest::newRow("inventory") << "machinesButton" << "save" << "inventory.json" << "report";
        QTest::newRow("PDF") << "printButton" << "pdf" << "proposal.pdf" << "status";
        QTest::newRow("HTML") << "printButton" << "html" << "proposal.html" << "status";
        QTest::newRow("Markdown") << "printButton" << "md" << "proposal.md" << "status";
    }
    void aFullDiskIsToldAndTheOldFileStays()
    {
        QFETCH(QString, dialog);
        QFETCH(QString, command);
        QFETCH(QString, file);
        QFETCH(QString, label);

        WindowDriver user;
        const QString path = user.write(file, "old");
        user.drag("batchSlider", {"1"});
        if (dialog.isEmpty()) {
            user.trigger(command);
        } else {
            user.click(dialog);
            user.click(command);
        }
        if (!onAFullDisk([&] { replaceThroughFileDialog(user, path); }))
            QSKIP("This system cannot feign a full disk.");
        QVERIFY2(namesAFullDisk(user.text(label), path), qPrintable(user.text(label)));
        QCOMPARE(contentsOf(path), "old");
        QCOMPARE(QDir(user.folder.path()).entryList(QDir::Files | QDir::Hidden), QStringList{file});
        QVERIFY(user.window.isWindowModified());
    }

    void aFullDiskStopsExportingAllFiles()
    {
        WindowDriver user;
        const QString path = user.write("ds_config.json", "old");
        user.trigger("exportAll");
        user.answerFileDialog(user.folder.path());
        if (!onAFullDisk([&] { user.click("replace"); }))
            QSKIP("This system cannot feign a full disk.");
        QVERIFY2(namesAFullDisk(user.text("noticeText"), user.folder.path()), qPrintable(user.text("noticeText")));
        QCOMPARE(contentsOf(path), "old");
    }

    void printingToAFileIsAsSafeAsSaving()
    {
        if (!settingsAreAFile())
            QSKIP("This system has a print dialog of its own.");
        WindowDriver user;
        const QString path = user.write("print.pdf", "old");
        const auto printToFile = [&] {
            user.click("print");
            auto* dialog = user.window.findChild<QPrintDialog*>();
            QWidget* printers = dialog->findChild<QWidget*>("printers");
            printers->setProperty("currentIndex", printers->property("count").toInt() - 1); // Print to File
            dialog->findChild<QWidget*>("filename")->setProperty("text", path);
            dialog->accept();
            user.settle();
        };
        user.click("printButton");
        QVERIFY(onAFullDisk(printToFile));
        QVERIFY2(namesAFullDisk(user.text("status"), path), qPrintable(user.text("status")));
        QCOMPARE(contentsOf(path), "old");
        printToFile();
        QVERIFY(contentsOf(path).startsWith("%PDF") && contentsOf(path).trimmed().endsWith("%%EOF"));
    }

    void aFullDiskLeavesTheKeptInventoryWhole()
    {
        if (!settingsAreAFile())
            QSKIP("This system keeps settings in a store of its own.");
        WindowDriver user;
        user.click("machinesButton");
        user.click("add");
        const QByteArray before = contentsOf(settingsPath());
        constexpr unsigned roomForALockFile = 200;
        QVERIFY(onAFullDisk([&] { user.click("add"); }, roomForALockFile));
        QVERIFY2(user.text("report").contains(settingsPath()) && user.text("report").contains("cannot write it"),
                 qPrintable(user.text("report")));
        QCOMPARE(contentsOf(settingsPath()), before);
    }

    void aFileThatChangedMeanwhileIsReplacedOnlyOnRequest()
    {
        WindowDriver user;
        const QString path = user.write("plan.json", R"({"model": "gpt2", "hardware": {"gpu": "T4"}})");
        user.drop({path});
        user.drag("batchSlider", {"6"});
        user.write("plan.json", newerPlan);
        user.press(Qt::CTRL | Qt::Key_S);
        QCOMPARE(contentsOf(path), newerPlan);
        user.click("replaceChanged");
        QVERIFY(contentsOf(path).contains(R"("micro_batch": 6)"));
    }

    void anErrorGoesOnceTheSaveWorks()
    {
        WindowDriver user;
        user.drop({user.write("plan.json", R"({"model": "gpt2", "hardware": {"gpu": "T4"}})")});
        if (!onAFullDisk([&] { user.press(Qt::CTRL | Qt::Key_S); }))
            QSKIP("this system cannot limit a file's size");
        QVERIFY(user.shows("notice"));
        user.press(Qt::CTRL | Qt::Key_S);
        QVERIFY(!user.shows("notice"));
    }
};

HEADROOM_TEST(TestWindowFaults)
#include "tst_windowfaults.moc"
