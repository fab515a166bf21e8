#include "core/base/files.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/base/tr.h"

#include <QFileInfo>
#include <QSaveFile>
#include <QTextStream>
#include <list>
#include <utility>

namespace headroom {
namespace {

constexpr qint64 readSize = 256 << 10;

tl::unexpected<Error> unreadable(const QString& path, const QFile& file)
{
    return fail(Tr::tr("%1: cannot read it: %2.").arg(displayName(path), file.errorString()));
}

tl::unexpected<Error> unwritable(const QString& path, const QFileDevice& file)
{
    return fail(Tr::tr("%1: cannot write it: %2.").arg(path, file.errorString()));
}

tl::unexpected<Error> tooLarge(const QString& place)
{
    return fail(Tr::tr("%1: larger than the limit of %2.").arg(place, formatBytes(documentLimit)));
}

// Qt 6.4 gives a short write no reason, and commit() misses an error in flushing its buffer.
bool writeWhole(QFileDevice& file, QByteArrayView rest)
{
    if (!file.open(QIODevice::WriteOnly | QIODevice::Unbuffered))
        return false;
    for (qint64 written = 0; !rest.isEmpty(); rest = rest.sliced(written)) {
        written = file.write(rest.data(), rest.size());
        if (written <= 0)
            return false;
    }
    return true;
}

bool isPipeOrDevice(const QFileInfo& file)
{
    return file.exists() && !file.isFile() && !file.isDir();
}

} // namespace

QString displayName(const QString& path)
{
    return path == "-" ? Tr::tr("standard input") : path;
}

Result<void> openInput(const QString& path, QFile& file)
{
    if (QFileInfo(path).isDir())
        return fail(Tr::tr("%1: this is a folder, not a file.").arg(path));
    file.setFileName(path);
    if (!(path == "-" ? file.open(stdin, QIODevice::ReadOnly) : file.open(QIODevice::ReadOnly)))
        return unreadable(path, file);
    return {};
}

Result<QByteArray> readBytes(const QString& path)
{
    QFile file;
    if (const auto opened = openInput(path, file); !opened)
        return fail(opened.error());
    QByteArray bytes;
    for (QByteArray chunk; !(chunk = file.read(readSize)).isEmpty();) {
        if (bytes.size() + chunk.size() > wholeBytes(documentLimit))
            return tooLarge(displayName(path));
        bytes += chunk;
    }
    if (file.error() != QFileDevice::NoError)
        return unreadable(path, file);
    return bytes;
}

Result<QString> readText(const QString& path)
{
    const auto bytes = readBytes(path);
    if (!bytes)
        return fail(bytes.error());
    auto text = decodeText(*bytes);
    if (!text)
        return failIn(displayName(path), text.error());
    return text;
}

Result<void> readLines(const QString& path, const std::function<bool(const QString& line)>& take)
{
    QFile file;
    if (auto opened = openInput(path, file); !opened)
        return opened;
    QTextStream stream(&file);
    QString chunk = stream.read(readSize);
    if (const auto start = normalizedText(chunk); !start)
        return failIn(displayName(path), start.error());
    QString line;
    Count number = 1;
    for (QChar last; !chunk.isEmpty(); chunk = stream.read(readSize)) {
        for (const QChar c : std::as_const(chunk)) {
            if (std::exchange(last, c) == '\r' && c == '\n')
                continue;
            if (c != '\n' && c != '\r')
                line += c;
            else if (take(std::exchange(line, {})))
                ++number;
            else
                return {};
        }
        if (line.size() > wholeBytes(documentLimit))
            return tooLarge(displayName(path) + ": " + Tr::tr("line %1").arg(number));
    }
    if (file.error() != QFileDevice::NoError)
        return unreadable(path, file);
    take(line);
    return {};
}

Result<void> writeFile(const QString& path, const QByteArray& contents, Overwrite overwrite)
{
    return writeFiles({{path, contents}}, overwrite);
}

Result<void> writeFiles(const std::vector<NamedFile>& files, Overwrite overwrite)
{
    std::list<QSaveFile> written;
    for (const auto& [path, contents] : files) {
        const QFileInfo old(path);
        if (overwrite == Overwrite::No && old.exists() && !isPipeOrDevice(old))
            return fail(Error{Tr::tr("%1: it exists already. Add --force to replace it.").arg(path), fileExistsKey});
        QFile stream(path);
        QFileDevice& file = isPipeOrDevice(old) ? static_cast<QFileDevice&>(stream) : written.emplace_back(path);

        if (!writeWhole(file, contents))
            return unwritable(path, file);
    }
    for (QSaveFile& file : written) {
        if (!file.commit())
            return unwritable(file.fileName(), file);
    }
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
