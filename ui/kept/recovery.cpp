#include "ui/kept/recovery.h"

#include "core/base/json.h"
#include "core/plan/planjson.h"
#include "ui/document/plandocument.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

namespace headroom {

Recovery::Recovery(PlanDocument& document)
    : m_document(document)
    , m_path(folder() + '/' + QUuid::createUuid().toString(QUuid::Id128) + ".json")
    , m_lock(m_path + ".lock")
{
    m_pause.setSingleShot(true);
    m_pause.setInterval(700); // the disk is left alone during a drag
    connect(&m_pause, &QTimer::timeout, this, &Recovery::keepNow);
    connect(&document, &PlanDocument::changed, &m_pause, qOverload<>(&QTimer::start));
    connect(&document, &PlanDocument::fileChanged, &m_pause, qOverload<>(&QTimer::start));
}

Recovery::~Recovery()
{
    QFile::remove(m_path);
}

QString Recovery::folder()
{
    return QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery";
}

QStringList Recovery::abandonedCopies()
{
    QStringList paths;
    for (const QFileInfo& copy : QDir(folder()).entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
        QLockFile lock(copy.filePath() + ".lock");
        lock.setStaleLockTime(0); // stale only when its process is gone
        if (lock.tryLock())
            paths << copy.filePath();
    }
    return paths;
}

void Recovery::keepNow()
{
    if (!m_document.isModified()) {
        QFile::remove(m_path);
        return;
    }
    if (!m_lock.isLocked() && !(QDir().mkpath(folder()) && m_lock.tryLock()))
        return;
    // A disk that refuses the copy is no reason to interrupt: Save will say so.
    std::ignore = writeFile(m_path, prettyJson(toJson(m_document.plan())), Overwrite::Yes);
}

} // namespace headroom
