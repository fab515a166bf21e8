#include "core/base/files.h"
#include "tests/support/testing.h"

#include <QProcess>
#include <QRegularExpression>
#include <QTemporaryDir>

using namespace headroom;
using namespace headroom::testing;

namespace {

QStringList manualPages()
{
    QStringList pages{sourcePath("README.md")};
    for (const QFileInfo& page : QDir(sourcePath("docs")).entryInfoList({"*.md"}))
        pages << page.filePath();
    return pages;
}

// The files that the manual's commands name, and what stands in for each.
const QMap<QString, QString> standIns{
    {"plan.json", "resources/examples/starter.json"},
    {"train.log", "tests/data/reports/origin-five-v100-fsdp-oom/input.txt"},
};

} // namespace

class TestManual : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyCommandRuns_data()
    {
        QTest::addColumn<QString>("command");
        static const QRegularExpression shown("^(?:\\$ )?(?:build/)?headroom ([^#\\n]*)", QRegularExpression::MultilineOption);
        for (const QString& page : manualPages()) {
            for (const auto& match : shown.globalMatch(readText(page).value().replace("\\\n", " ")))
                QTest::newRow(qPrintable(QFileInfo(page).fileName() + ": " + match.captured(1).trimmed())) << match.captured(1);
        }
    }

    void everyCommandRuns()
    {
        QFETCH(QString, command);
        const QTemporaryDir folder;
        for (const auto& [name, source] : standIns.asKeyValueRange())
            QVERIFY(QFile::copy(sourcePath(source), folder.filePath(name)));
        QVERIFY(writeFile(folder.filePath("plans.jsonl"), readBytes(folder.filePath("plan.json"))->simplified(), Overwrite::No));
        const QString before = QDir::currentPath();
        QDir::setCurrent(folder.path());
        const Outcome outcome = runHeadroom(QProcess::splitCommand(command));
        QDir::setCurrent(before);
        QVERIFY2(outcome.status == 0, qPrintable(outcome.errors));
    }

    void everyLinkLeadsToAFile()
    {
        static const QRegularExpression link("\\]\\((?!http)([^)#]+)");
        for (const QString& page : manualPages()) {
            for (const auto& match : link.globalMatch(readText(page).value()))
                QVERIFY2(QFileInfo(page).dir().exists(match.captured(1)), qPrintable(page + ": " + match.captured(1)));
        }
    }
};

HEADROOM_TEST(TestManual)
#include "tst_manual.moc"
