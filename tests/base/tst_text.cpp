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
        QTest::newRow("UTF-16, big end first") << encoded(QStringConverter::Utf16BE, QStringConverter::Flag::WriteBom);
        QTest::newRow("UTF-32") << encoded(QStringConverter::Utf32LE, QStringConverter::Flag::WriteBom);
    }

    void decodes()
    {
        QFETCH(QByteArray, bytes);
        QCOMPARE(decodeText(bytes).value(), QString("café au lait\nb"));
    }

    void marksBytesThatDoNotDecode()
    {
        QCOMPARE(decodeText("Jos\xE9 \x80\n").value(), QString("Jos\uFFFD \uFFFD\n"));
        QCOMPARE(decodeText("Jos\xE9").value(), QString("Jos\uFFFD"));
    }

    void refusesUtf16WithNoMark()
    {
        const auto text = decodeText(QStringEncoder(QStringConverter::Utf16LE)(u"GPU,RAM"));
        QVERIFY(!text && text.error().message.contains("as UTF-8"));
    }

    void jsonRefusesUndecodedStringsButNotComments()
    {
        QCOMPARE(parseJson("{ // caf\uFFFD\n\"a\": 1}").value(), Json({{"a", 1}}));
        const auto json = parseJson("{\n\"name\": \"caf\uFFFD\"}");
        QVERIFY(!json && json.error().message.startsWith("line 2: \"caf\uFFFD\" has bytes that are not UTF-8"));
    }

    void jsonReadsBackAReplacementCharacterThatItWrote()
    {
        const Json json{{"name", "caf\uFFFD"}};
        QCOMPARE(parseJson(prettyJson(json)).value(), json);
    }

    void refusesBinaryData() { QVERIFY(!decodeText(QByteArray("\177ELF\2\1\1\0\0\0\0\0\0\0\0\0", 16))); }
};

HEADROOM_TEST(TestText)
#include "tst_text.moc"
