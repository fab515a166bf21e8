#include "core/base/files.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/base/tr.h"

#include <QFileInfo>
#include <QSaveFile>

namespace headroom {

QString displayName(const QString& path)
{
    return path == "-" ? Tr::tr("standard input") : path;
}

Result<QByteArray> readBytes(const QString& path, Bytes limit)
{
    if (QFileInfo(path).isDir())
        return fail(Tr::tr("%1: this is a folder, not a file.").arg(path));
    QFile file(path);
    const auto unreadable = [&] {
        return fail(Tr::tr("%1: cannot read it: %2.").arg(displayName(path), file.errorString()));
    };
    if (!(path == "-" ? file.open(stdin, QIODevice::ReadOnly) : file.open(QIODevice::ReadOnly)))
        return unreadable();

    const Count most = wholeBytes(limit);
    const auto tooLarge = [&] {
        return fail(Tr::tr("%1: larger than the limit of %2.").arg(displayName(path), formatBytes(limit)));
    };
    if (!file.isSequential() && file.size() > most)
        return tooLarge();
    QByteArray bytes;
    bytes.reserve(file.isSequential() ? 0 : file.size());
    for (QByteArray chunk; !(chunk = file.read(wholeBytes(KiB * 256))).isEmpty();) {
        if (bytes.size() + chunk.size() > most)
            return tooLarge();
        bytes += chunk;
    }
    if (file.error() != QFileDevice::NoError)
        return unreadable();
    return bytes;
}

Result<QString> readText(const QString& path, Bytes limit)
{
    const auto bytes = readBytes(path, limit);
    if (!bytes)
        return fail(bytes.error());
    auto text = decodeText(*bytes);
    if (!text)
        return failIn(displayName(path), text.error());
    return text;
}

Result<void> writeFile(const QString& path, const QByteArray& contents, Overwrite overwrite)
{
    if (overwrite == Overwrite::No && QFileInfo::exists(path))
        return fail(Tr::tr("%1: it exists already. Add --force to replace it.").arg(path));
    QSaveFile file(path);
    // Qt 6.4's commit() misses an error in its last flush, so flush first.
    if (!file.open(QIODevice::WriteOnly) || file.write(contents) != contents.size() || !file.flush() || !file.commit())
        return fail(Tr::tr("%1: cannot write it: %2.").arg(path, file.errorString()));
    return {};
}

QByteArray resource(const QString& path)
{
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        qFatal("missing resource %s", qPrintable(path));
    return file.readAll();
}

} // namespace headroom
