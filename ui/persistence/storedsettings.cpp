#include "ui/persistence/storedsettings.h"

#include "core/base/files.h"
#include "core/base/tr.h"

#include <QCryptographicHash>
#include <QDataStream>
#include <QDir>
#include <QLockFile>
#include <QSettings>
#include <QStandardPaths>

namespace headroom {
namespace {

constexpr qsizetype maxRecentFiles = 10;

// Windows and macOS keep the settings in stores of their own.
bool isIniPath(const QString& path)
{
    return path.endsWith(".conf") || path.endsWith(".ini");
}

// QSettings tells only its first reader of a bad line, and says nothing of binary data.
bool isWellFormedIni(const QByteArray& contents)
{
    return !contents.contains('\0') && std::ranges::all_of(contents.split('\n'), [](const QByteArray& rawLine) {
        const QByteArray line = rawLine.trimmed();
        return line.isEmpty() || line.contains('=') || line.startsWith(';') || line.startsWith('#')
            || line.endsWith(']');
    });
}

// QSettings gives no reason for a failure, and Qt 6.4 truncates the file on a full disk. So a trial file of at least
// that size is written first.
Result<void> checkRoomFor(const QString& path, const QVariant& value)
{
    constexpr qsizetype longestEscape = 4;
    QByteArray packed;
    QDataStream stream(&packed, QIODevice::WriteOnly);
    stream << value;
    const QFileInfo file(path);
    const QString trial = path + ".new";
    QDir().mkpath(file.path());
    const qsizetype room = file.size() + packed.size() * longestEscape + wholeBytes(KiB);
    return writeFile(trial, QByteArray(room, ' '), Overwrite::Yes).map([&] { QFile::remove(trial); });
}

Result<void> writeSetting(const QString& key, const QVariant& value)
{
    QSettings settings;
    if (settings.value(key) == value)
        return {};
    const QString path = settings.fileName();
    if (auto room = isIniPath(path) ? checkRoomFor(path, value) : Result<void>(); !room)
        return room;
    settings.setValue(key, value);
    settings.sync();
    if (settings.status() == QSettings::AccessError)
        return fail(Tr::tr("%1: cannot write it: %2.").arg(path, Tr::tr("it is not a file that may be changed")));
    return {};
}

} // namespace

QVariant storedSetting(const QString& key)
{
    return QSettings().value(key);
}

Result<void> storeSetting(const QString& key, const QVariant& value)
{
    return changeSetting(key, [&] { return value; });
}

Result<void> changeSetting(const QString& key, const std::function<Result<QVariant>()>& make)
{
    constexpr int patienceMs = 5000;
    // QSettings holds its own ".lock" only while it writes.
    const QString path = QSettings().fileName();
    const QFileInfo place(isIniPath(path) ? path + ".changing" : dataFolder() + "/settings.changing");
    QDir().mkpath(place.path());
    QLockFile lock(place.filePath());
    // Where no lock file can be made, the write fails too, and says why.
    if (!lock.tryLock(patienceMs) && lock.error() == QLockFile::LockFailedError)
        return fail(Tr::tr("%1: cannot write it: %2.").arg(path, Tr::tr("another Headroom is changing it")));
    return make().and_then([&](const QVariant& value) { return writeSetting(key, value); });
}

Result<void> checkSettingsFile()
{
    const QString path = QSettings().fileName();
    if (!isIniPath(path) || !QFileInfo::exists(path))
        return {};
    return readBytes(path).and_then([&](const QByteArray& contents) -> Result<void> {
        if (isWellFormedIni(contents))
            return {};
        const auto copy = keepDamagedCopy("settings", contents);
        return fail(Tr::tr("The settings in %1 are damaged.").arg(path) + ' '
                    + (copy ? Tr::tr("A copy is in %1.").arg(*copy) : copy.error().message));
    });
}

Result<QString> keepDamagedCopy(const QString& name, const QByteArray& contents)
{
    const QString digest = QCryptographicHash::hash(contents, QCryptographicHash::Sha1).toHex().left(8);
    QString path = QStringLiteral("%1/%2-%3.damaged").arg(dataFolder(), name, digest);
    QDir().mkpath(dataFolder());
    if (const auto written = writeFile(path, contents, Overwrite::Yes); !written)
        return fail(written.error());
    return path;
}

QString dataFolder()
{
    return QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation);
}

QStringList recentFiles()
{
    QStringList paths = storedSetting("recent").toStringList();
    paths.removeIf(QDir::isRelativePath); // Headroom stores none, and "-" would wait for standard input
    return paths.mid(0, maxRecentFiles);
}

void rememberFile(const QString& path)
{
    std::ignore = changeSetting("recent", [&] {
        QStringList paths = QStringList{QFileInfo(path).absoluteFilePath()} + recentFiles();
        paths.removeDuplicates();
        return QVariant(paths.mid(0, maxRecentFiles));
    });
}

} // namespace headroom
