#include "core/base/files.h"
#include "tests/support/largeinputs.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

// The time that these take is the benchmark's to check.
class TestLimits : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    Outcome runCapped(const QString& command)
    {
        // AddressSanitizer reserves terabytes.
        const QString cap = qEnvironmentVariableIsSet("ASAN_OPTIONS") ? "" : "ulimit -v 524288; ";
        return runInShell(cap + command, m_folder.path());
    }

    Outcome runOn(const LargeInput& input, Count size)
    {
        const QString name = QString("input") + input.suffix;
        if (const auto written = writeFile(m_folder.filePath(name), input.make(size), Overwrite::Yes); !written)
            return {-1, {}, written.error().message};
        return runCapped(QStringLiteral("headroom %1 %2").arg(input.command, name));
    }

    static void verifyRefusal(const Outcome& outcome, const QString& words)
    {
        QVERIFY2(outcome.errors.contains(words) && outcome.errors.count('\n') == 1, qPrintable(outcome.errors));
        QCOMPARE(outcome.status, 2);
    }

private Q_SLOTS:
    void holdsWithin512Mib_data()
    {
        QTest::addColumn<int>("index");
        int index = 0;
        for (const LargeInput& input : largeInputs())
            QTest::newRow(input.what) << index++;
    }

    void holdsWithin512Mib()
    {
        QFETCH(int, index);
        const LargeInput& input = largeInputs()[index];
        const Outcome accepted = runOn(input, input.largest);
        QVERIFY2(accepted.status == 0, qPrintable(accepted.errors));
        verifyRefusal(runOn(input, input.tooLarge), input.refusal);
    }

    void endlessInputIsRefused()
    {
        const QString line(200, 'y');
        verifyRefusal(runCapped("yes | headroom estimate -"), "larger than the limit of 16 MiB");
        verifyRefusal(runCapped("yes " + line + " | headroom diagnose -"), "larger than the limit of 256 MiB");
        verifyRefusal(runCapped("headroom import /dev/zero"), "binary data");
    }

    void aHugeLogIsRefusedUnread()
    {
        QFile log(m_folder.filePath("train.log"));
        QVERIFY(log.open(QIODevice::WriteOnly) && log.resize((1 << 30) + 1));
        verifyRefusal(runCapped("headroom diagnose train.log"), "larger than the limit of 1.0 GiB");
    }
};

HEADROOM_TEST(TestLimits)
#include "tst_limits.moc"
