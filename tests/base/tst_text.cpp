#include "core/base/text.h"
#include "tests/support/testing.h"

#include <QStringEncoder>

using namespace headroom;

class TestText : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void decodes_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        const QString text = "café au lait\r\nb";
        const auto encoded = [&](QStringConverter::Encoding encoding, QStringConverter::Flags flags) {
            return QByteArray(QStringEncoder(encoding, flags)(text));
        };
        QTest::newRow("UTF-8") << text.toUtf8();
        QTest::newRow("UTF-8 with a mark") << "\xEF\xBB\xBF" + text.toUtf8();
        QTest::newRow("UTF-16 with a mark") << encoded(QStringConverter::Utf16LE, QStringConverter::Flag::WriteBom);
        QTest::newRow("UTF-16 without") << encoded(QStringConverter::Utf16BE, {});
        QTest::newRow("Latin-1") << text.toLatin1();
    }

    void decodes()
    {
        QFETCH(QByteArray, bytes);
        QCOMPARE(decodeText(bytes).value(), QString("café au lait\nb"));
    }

    void refusesBinaryData() { QVERIFY(!decodeText(QByteArray("\177ELF\2\1\1\0\0\0\0\0\0\0\0\0", 16))); }
};

HEADROOM_TEST(TestText)
#include "tst_text.moc"
