#include "tests/support/testing.h"
#include "ui/inventory/inventorydialog.h"
#include "ui/persistence/storedinventory.h"
#include "ui/persistence/storedsettings.h"
#include "ui/proposal/proposaldialog.h"

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QSignalSpy>
#include <QTreeWidget>
#include <QtConcurrentMap>
#include <QtTest/qtestkeyboard.h>

using namespace headroom;
using namespace headroom::testing;

// Neither dialog is shown, so neither learns of the other's changes before it makes its own.
class TestTwoWindows : public QObject {
    Q_OBJECT

    static void selectRow(const QDialog& dialog, int row)
    {
        auto* list = dialog.findChild<QTreeWidget*>("machines");
        list->setCurrentItem(list->topLevelItem(row));
    }

    static void enter(const QDialog& dialog, const QString& name, const QString& text)
    {
        auto* box = dialog.findChild<QLineEdit*>(name);
        box->setText(text);
        box->setModified(true);
        QTest::keyClick(box, Qt::Key_Return);
    }

    static void push(const QDialog& dialog, const QString& name) { dialog.findChild<QPushButton*>(name)->click(); }

    static QString storedNames()
    {
        QStringList names;
        for (const Machine& machine : storedInventory().inventory.machines)
            names << machine.name;
        return names.join(',');
    }

    std::optional<InventoryDialog> m_one;
    std::optional<InventoryDialog> m_two;

private Q_SLOTS:
    void init()
    {
        QSettings().clear();
        QSettings().setValue(
            "inventory",
            R"({"headroom":1,"machines":[{"name":"a","hardware":{"gpu":"T4"}},{"name":"b","hardware":{"gpu":"L4"}}]})");
        m_one.emplace(planWith());
        m_two.emplace(planWith());
    }

    void cleanup()
    {
        m_one.reset();
        m_two.reset();
        QSettings().clear();
    }

    void bothAdd()
    {
        m_one->setText("Machine,GPU\nc,A10");
        m_two->setText(R"({"machines": [{"name": "d"}], "prices": {"ram": 3}})");
        push(*m_one, "add");
        push(*m_two, "add");
        QCOMPARE(storedNames(), "a,b,c,d,Machine 5,Machine 6");
        QCOMPARE(storedInventory().inventory.prices.value("ram"), 3);
    }

    void aRemovedMachineStaysRemoved()
    {
        push(*m_one, "remove");
        selectRow(*m_two, 1);
        enter(*m_two, "machineName", "renamed");
        QCOMPARE(storedNames(), "renamed");
    }

    void removingTwiceTakesNoOtherMachine()
    {
        push(*m_one, "remove");
        m_one->setText("Machine,GPU,GPUs\na,H200,8");
        push(*m_two, "remove");
        QCOMPARE(storedNames(), "b,a");
    }

    void editsOfOneMachineAddUp()
    {
        enter(*m_one, "machineName", "renamed");
        enter(*m_two, "hardware.host_ram_gib", "64");
        enter(*m_one, "hardware.cpu_cores", "12");
        QCOMPARE(storedNames(), "renamed,b");
        const Hardware kept = storedInventory().inventory.machines.front().hardware;
        QVERIFY(kept.hostRam == GiB * 64 && kept.cpuCores == 12);
    }

    void anEditOfARemovedMachineCanBePutBack()
    {
        push(*m_one, "remove");
        enter(*m_two, "hardware.cpu_cores", "12");
        QCOMPARE(storedNames(), "b");
        QVERIFY(m_two->findChild<QLabel*>("report")->text().contains("Another window"));
        push(*m_two, "restore");
        QCOMPARE(storedNames(), "b,a");
        QVERIFY(storedInventory().inventory.machines.back().hardware.cpuCores == 12);
    }

    void aWindowCatchesUpWhenItComesToTheFront()
    {
        m_one->setText("Machine,GPU\nc,A10");
        m_two->show();
        m_two->activateWindow();
        QTRY_COMPARE(m_two->findChild<QTreeWidget*>("machines")->topLevelItemCount(), 3);
    }

    // The lock is a file, so threads meet it as processes do.
    void changesAtTheSameMomentAreAllKept()
    {
        QThreadPool pool;
        pool.setMaxThreadCount(3);
        QtConcurrent::blockingMap(&pool, QStringList{"c", "d", "e"}, [](const QString& name) {
            std::ignore = changeStoredInventory([&](Inventory& inventory) {
                QThread::msleep(50);
                inventory.machines.push_back({name});
            });
        });
        QCOMPARE(storedInventory().inventory.machines.size(), std::size_t{5});
    }

    void aKeptNameThatWasGarbledStillOpens()
    {
        QSettings().setValue("inventory", "{\"headroom\":1,\"machines\":[{\"name\":\"Jos\uFFFD\",\"hardware\":{}}]}");
        m_one->setText("Machine,GPU\nc,A10");
        QCOMPARE(storedNames(), "Jos\uFFFD,c");
    }

    void aProposalLeavesAnotherWindowsAuthor()
    {
        ProposalDialog dialog(planWith({"training.method=lora", "workload.steps=10"}));
        QVERIFY(storeSetting("proposal/author", "Ada"));
        QVERIFY(QSignalSpy(&dialog, &ProposalDialog::proposalReady).wait(120'000));
        QCOMPARE(storedSetting("proposal/author").toString(), "Ada");
    }
};

HEADROOM_TEST(TestTwoWindows)
#include "tst_twowindows.moc"
