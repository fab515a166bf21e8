#include "core/base/files.h"
#include "tests/support/testing.h"

#include <QStringEncoder>
#include <QTemporaryDir>

#if defined(Q_OS_UNIX)
#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

using namespace headroom;

class TestFiles : public QObject {
    Q_OBJECT

    std::optional<QTemporaryDir> m_folder;
    QString m_path;
    const QByteArray m_large = QByteArray(100'000, 'n');

    void verifyUntouched()
    {
        QCOMPARE(readBytes(m_path).value(), "old");
        QCOMPARE(QDir(m_folder->path()).entryList(QDir::Files | QDir::Hidden), QStringList{"plan.json"});
    }

#if defined(Q_OS_UNIX)
    // In a process of its own, which `hinder` may cripple. The wait status is 0 where the save gave an error.
    int statusOfSaving(const std::vector<NamedFile>& files, bool (*hinder)())
    {
        const pid_t child = fork();
        if (child == 0) {
            const auto saved = hinder() ? writeFiles(files, Overwrite::Yes) : Result<void>();
            const QString message = saved ? QString() : saved.error().message;
            _exit(message.startsWith(files.back().first + ": cannot write it") && !message.contains("Unknown") ? 0 : 1);
        }
        int status = -1;
        waitpid(child, &status, 0);
        return status;
    }

    static bool limitFiles(void (*whenFull)(int))
    {
        const rlimit size{1000, 1000};
        return std::signal(SIGXFSZ, whenFull) != SIG_ERR && setrlimit(RLIMIT_FSIZE, &size) == 0;
    }
#endif

private Q_SLOTS:
    void init()
    {
        m_path = m_folder.emplace().filePath("plan.json");
        QVERIFY(writeFile(m_path, "old", Overwrite::No));
    }

    void linesAreReadInAnyEncodingAndWithAnyEnding()
    {
        const QString longLine(300'000, u'é'); // longer than one read
        const QString text = "a\r\n\r\n" + longLine + "\rb\nc";
        for (const auto encoding : {QStringConverter::Utf8, QStringConverter::Utf16LE}) {
            QStringEncoder encoder(encoding, QStringConverter::Flag::WriteBom);
            QVERIFY(writeFile(m_path, encoder(text), Overwrite::Yes));
            QStringList lines;
            QVERIFY(readLines(m_path, [&](const QString& line) { return (lines << line).back() != "b"; }));
            QVERIFY(lines == QStringList({"a", "", longLine, "b"}));
        }
    }

#if defined(Q_OS_UNIX)
    void aFullDiskLeavesEveryOldFileWhole()
    {
        const std::vector<NamedFile> files{{m_path, "new"}, {m_folder->filePath("launch.sh"), m_large}};
        QCOMPARE(statusOfSaving(files, [] { return limitFiles(SIG_IGN); }), 0);
        verifyUntouched();
    }

    void aDiskThatFillsAtTheLastByteIsNoticed()
    {
        QCOMPARE(statusOfSaving({{m_path, QByteArray(1001, 'n')}}, [] { return limitFiles(SIG_IGN); }), 0);
        verifyUntouched();
    }

    void aKillInTheMiddleLeavesTheOldFileWhole()
    {
        const int status =
            statusOfSaving({{m_path, m_large}}, [] { return limitFiles([](int) { std::raise(SIGKILL); }); });
        QVERIFY(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        QCOMPARE(readBytes(m_path).value(), "old");
    }

    void aReadOnlyFolderLeavesTheOldFileWhole()
    {
        QCOMPARE(chmod(qPrintable(m_path), 0666), 0);
        QCOMPARE(chmod(qPrintable(m_folder->path()), 0555), 0);
        constexpr uid_t nobody = 65'534; // permissions do not hold for root
        const int status = statusOfSaving({{m_path, "new"}}, [] { return geteuid() != 0 || setuid(nobody) == 0; });
        chmod(qPrintable(m_folder->path()), 0700);
        QCOMPARE(status, 0);
        verifyUntouched();
    }

    void aPipeIsWrittenToAndNotReplaced()
    {
        const QString pipe = m_folder->filePath("pipe");
        QCOMPARE(mkfifo(qPrintable(pipe), 0600), 0);
        const int reader = open(qPrintable(pipe), O_RDONLY | O_NONBLOCK);
        QVERIFY(writeFile(pipe, "new", Overwrite::No));
        QByteArray received(3, ' ');
        QCOMPARE(read(reader, received.data(), 3), 3);
        close(reader);
        QCOMPARE(received, "new");
    }
#endif
};

HEADROOM_TEST(TestFiles)
#include "tst_files.moc"
