#include "core/import/import.h"
#include "tests/support/testing.h"

#include <QBuffer>
#include <QStringEncoder>
#include <QTemporaryFile>

using namespace headroom;

class TestLogFilter : public QObject {
    Q_OBJECT

    static Result<QString> filtered(QByteArray bytes, const StopCheck& stop = {})
    {
        QBuffer buffer(&bytes);
        buffer.open(QIODevice::ReadOnly);
        return readLog(buffer, stop);
    }

    static QString barsEndingIn(const QString& end)
    {
        QString bars;
        for (int step = 0; step < 40'000; ++step)
            bars +=
                QStringLiteral(" 7%|%1| %2/40000 [00:10<02:00, 1.5s/it]").arg(QString(step % 9, u'█')).arg(step) + end;
        return bars;
    }

private Q_SLOTS:
    void leavesShortTextAlone()
    {
        QCOMPARE(filtered(QByteArray("a\n").repeated(1000)).value(), QString("a\n").repeated(1000));
    }

    void keepsWhatIsBuriedInBars_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        const auto buried = [](const QString& end) {
            return barsEndingIn(end) + "显存 RuntimeError: here " + barsEndingIn(end);
        };
        QTest::newRow("returns") << buried("\r").toUtf8();
        QTest::newRow("one line") << buried("").toUtf8();
        QTest::newRow("UTF-16") << QByteArray(
            QStringEncoder(QStringConverter::Utf16LE, QStringConverter::Flag::WriteBom)(buried("\r\n")));
    }

    void keepsWhatIsBuriedInBars()
    {
        QFETCH(QByteArray, bytes);
        const QString text = filtered(bytes).value();
        QVERIFY(text.contains("显存 RuntimeError: here"));
        QVERIFY(text.contains("39999/40000"));
        QVERIFY(text.size() < 10'000);
    }

    void keepsTheEndsAndTheTroubleOfLinesThatAllDiffer()
    {
        QByteArray bytes = "first\n";
        for (int line = 0; line < 60'000; ++line)
            bytes += QByteArray::number(line, 26).replace('1', 'x').toHex().toBase64().repeated(6)
                + (line == 30'000 ? "\nKeyError: 1\n" : "\n");
        const QString text = filtered(bytes + "last").value();
        QVERIFY(text.startsWith("first\n") && text.contains("KeyError: 1") && text.endsWith("last\n"));
        QVERIFY(text.size() < 1'100'000);
    }

    void stopsWhenAsked()
    {
        QVERIFY(!filtered(barsEndingIn("\r").toUtf8(), [] { return true; }));
    }

    void refusesAFilePastTheLimitUnread()
    {
        QTemporaryFile file;
        QVERIFY(file.open() && file.resize(wholeBytes(logLimit) + 1));
        QVERIFY(readSource(file.fileName()).error().message.contains("larger than the limit of 1.0 GiB"));
    }

    void refusesBinaryData()
    {
        QVERIFY(filtered(QByteArray("\1\2\3\0", 4).repeated(400'000)).error().message.contains("binary"));
    }
};

HEADROOM_TEST(TestLogFilter)
#include "tst_logfilter.moc"
