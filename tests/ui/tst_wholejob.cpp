#include "core/base/files.h"
#include "tests/ui/windowdriver.h"

#include <QApplication>
#include <QClipboard>
#include <QProcess>

using namespace headroom;
using namespace headroom::testing;

// CTest also runs this class by itself in a real X window, as window_x11.
class TestWholeJob : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void pasteFixExportAndPrint()
    {
        QCOMPARE(QGuiApplication::platformName(), qEnvironmentVariable("HEADROOM_TEST_PLATFORM", "offscreen"));
        constexpr int patienceMs = 120'000;
        forgetEarlierWindows();
        WindowDriver user;
        QApplication::clipboard()->setText(
            "On 5 x V100 32G:\n"
            "torchrun --nproc_per_node=5 train.py --model_name_or_path huggyllama/llama-7b --fp16 True \\\n"
            "  --per_device_train_batch_size 1 --gradient_accumulation_steps 8 --model_max_length 512 \\\n"
            "  --max_steps 1000 --fsdp \"full_shard auto_wrap\"\n"
            "torch.cuda.OutOfMemoryError: CUDA out of memory. Tried to allocate 388.00 MiB (GPU 3; 31.75 GiB total "
            "capacity; 28.42 GiB already allocated; 340.94 MiB free; 30.39 GiB reserved in total by PyTorch)\n");
        user.press(QKeySequence::Paste);
        QTRY_VERIFY_WITH_TIMEOUT(user.shows("applyFix-1") && user.find("usePlan")->isEnabled(), patienceMs);
        user.click("usePlan");
        QVERIFY2(user.text("verdict").startsWith("Out of GPU memory"), qPrintable(user.text("verdict")));
        QCOMPARE(user.text("gpusBox"), "5");

        user.click(user.find("fixes")->findChild<QWidget*>("act"));
        QVERIFY2(user.text("verdict").startsWith("Fits"), qPrintable(user.text("verdict")));
        QCOMPARE(user.run().globalBatch(), 40);

        user.clickTab("formats", 3);
        user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_E);
        user.answerFileDialog(user.folder.path());
        QCOMPARE(readText(user.folder.filePath("launch.sh")).value(), user.text("configText"));
        QVERIFY(user.text("configText").contains("huggyllama/llama-7b"));

        const QString pdf = user.folder.filePath("proposal.pdf");
        user.press(QKeySequence::Print);
        QTRY_VERIFY_WITH_TIMEOUT(user.find("pdf")->isEnabled(), patienceMs);
        user.click("pdf");
        user.answerFileDialog(pdf);
        QProcess reader;
        reader.start("pdftotext", {pdf, "-"});
        QVERIFY(reader.waitForFinished());
        QVERIFY(reader.readAllStandardOutput().contains("llama-7b"));
    }
};

HEADROOM_TEST(TestWholeJob)
#include "tst_wholejob.moc"
