#pragma once

#include "core/base/result.h"

#include <QVariant>

#include <functional>

// What the window remembers from one start to the next, in QSettings.
namespace headroom {

QVariant storedSetting(const QString& key);
// After a failure the settings are as they were.
Result<void> storeSetting(const QString& key, const QVariant& value);
// For a value computed from the stored one. A lock keeps other Headrooms from writing until `make`'s result is stored.
Result<void> changeSetting(const QString& key, const std::function<Result<QVariant>()>& make);

// Fails where the settings file is damaged. It is then copied, since the next write drops what cannot be read.
Result<void> checkSettingsFile();

// Saves what could not be read, in a file that is named after `name` and the contents. Gives its path.
Result<QString> keepDamagedCopy(const QString& name, const QByteArray& contents);

// Whether the file has another format version. It is not damaged: it belongs to the Headroom that wrote it.
inline bool isOfAnotherFormat(const Error& error)
{
    return error.key == "headroom";
}

// Where Headroom stores its files, such as ~/.local/share/Headroom/Headroom.
QString dataFolder();

// The newest first.
QStringList recentFiles();
void rememberFile(const QString& path);

} // namespace headroom
