#include "core/inventory/figures.h"
#include "core/inventory/nodereport.h"

#include <QRegularExpression>

// The space on / and the size of /dev/shm: from df, from mount and from DeepSpeed's ds_report.
namespace headroom {
namespace {

// "1K-blocks", "1024-blocks", "1M-Blöcke", "blocs de 1K", "1K-块"
std::optional<Bytes> blockSizeIn(const QString& header)
{
    static const QRegularExpression blocks(QStringLiteral(R"(\b(\d{1,7}[kKMGT]?i?B?)-\D|\bde (\d{1,7}[kKMGT]?)\b)"));
    const auto match = blocks.match(header);
    return toolSize(QString(match.captured(1) + match.captured(2)), Bytes{1});
}

} // namespace

void readDf(const Output& output, NodeReport& host)
{
    static const QRegularExpression mounted(QStringLiteral(R"(/dev/shm (?:type )?tmpfs .*\bsize=(\d+[kmg]))"));
    constexpr qsizetype widestRow = 600;
    const double base = output.hasFlag('H', u"--si") ? 1000 : 1024;
    Bytes block = output.hasFlag('m', u"--mega") ? MiB : KiB;
    bool countsInodes = false;
    for (const QString& line : output.lines) {
        if (line.size() > widestRow || (!line.contains('%') && !line.contains(u"/dev/shm")))
            continue;
        const QStringList words = wordsOf(line);
        if (line.contains(u"(/dev/shm) size") && words.size() > 2) {
            if (const auto size = toolSize(words.last(2).join(' ')))
                host.hardware.shm = size;
        } else if (const auto mount = mounted.match(line); mount.hasMatch()) {
            host.hardware.shm = toolSize(mount.capturedView(1));
        } else if (!words.back().startsWith('/')) {
            if (words.size() >= 5 && !line.contains('/') && !line.contains('|')) {
                block = blockSizeIn(line).value_or(block);
                countsInodes = line.contains(u"Inodes");
            }
        } else if (words.size() >= 5 && words[words.size() - 2].endsWith('%') && !countsInodes) {
            // Count columns from the right, since a long device name takes a line of its own, and -T adds a column.
            const QStringList row = words.last(5);
            if (const auto size = toolSize(row[0], block, base); size && row[4] == "/dev/shm")
                host.hardware.shm = size;
            else if (size && row[4] == "/")
                host.hardware.disk = toolSize(row[2], block, base);
        }
    }
}

} // namespace headroom
