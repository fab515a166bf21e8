#include "core/base/files.h"
#include "tests/bench/frame/bench.h"

#include <QStringEncoder>
#include <QTemporaryFile>

namespace headroom::bench {
namespace {

QString progressLine(int step)
{
    return QStringLiteral("\r %1%|%2| %3/900000 [%4:07<11:52:10, 1.%5s/it]")
        .arg(step % 100)
        .arg(QString(step % 23, u'█').leftJustified(23))
        .arg(step)
        .arg(step / 60)
        .arg(step % 97);
}

// No two are alike, so none can be dropped as a repeat.
QString sampleLine(int step)
{
    QString word;
    for (int rest = step; rest > 0; rest /= 26)
        word += QChar('a' + rest % 26);
    return QStringLiteral("input: the %1 of a sample that the script prints, with its label %1 after it\n").arg(word);
}

void benchLog(const char* what, QString (*line)(int), QStringConverter::Encoding encoding)
{
    constexpr qint64 size = 100'000'000;
    QTemporaryFile file;
    if (!file.open())
        qFatal("cannot write a temporary file");
    QStringEncoder encoder(encoding, QStringConverter::Flag::WriteBom);
    int step = 0;
    const auto fillTo = [&](qint64 end) {
        while (file.pos() < end)
            file.write(encoder(line(++step)));
    };
    fillTo(size / 2);
    file.write(encoder(readText(HEADROOM_SOURCE_DIR "/tests/data/reports/origin-five-v100-fsdp-oom.txt").value()));
    fillTo(size);
    file.flush();
    const ProcessCost cost = costOfRunning({"diagnose", file.fileName(), "--json"}, 3);
    report(QStringLiteral("`headroom diagnose`, 100 MB of %1: time").arg(what), cost.time, Seconds{2});
    report(QStringLiteral("`headroom diagnose`, 100 MB of %1: memory").arg(what), cost.memory, MiB * 300);
}

} // namespace

HEADROOM_BENCH(diagnose)
{
    benchLog("progress bars", progressLine, QStringConverter::Utf8);
    benchLog("progress bars in UTF-16", progressLine, QStringConverter::Utf16LE);
    benchLog("lines that all differ", sampleLine, QStringConverter::Utf8);
}

} // namespace headroom::bench
