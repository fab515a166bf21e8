#include "ui/kept/recovery.h"

#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/plan/planjson.h"
#include "ui/document/plandocument.h"
#include "ui/kept/keptsettings.h"

#include <QDir>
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
    return keptFolder() + "/recovery";
}

QStringList Recovery::abandonedCopies()
{
    QStringList paths;
    for (const QFileInfo& copy : QDir(folder()).entryInfoList({"*.json"}, QDir::Files | QDir::Dirs, QDir::Time)) {
        QLockFile lock(copy.filePath() + ".lock");
        lock.setStaleLockTime(0); // stale only when its process is gone
        if (lock.tryLock())
            paths << copy.filePath();
    }
    return paths;
}

Leftovers Recovery::leftovers()
{
    Leftovers found;
    if (QFileInfo(folder()).isFile())
        found.problems << Tr::tr("%1 is not a folder, so a crash would lose unsaved changes.").arg(folder());
    for (const QString& path : abandonedCopies()) {
        const auto plan = loadPlan(path);
        if (!plan) {
            found.problems << Tr::tr("An unsaved plan cannot be restored: %1").arg(plan.error().message);
            if (const QString aside = path + ".damaged"; !isOfAnotherFormat(plan.error()) && QDir().rename(path, aside))
                found.problems.back() += ' ' + Tr::tr("A copy is in %1.").arg(aside);
        } else if (found.path.isEmpty()) {
            found.path = path;
            found.plan = *plan;
        }
    }
    return found;
}

// A disk that refuses the copy is no reason to interrupt: Save will say so.
bool Recovery::keepNow()
{
    if (!m_document.isModified()) {
        QFile::remove(m_path);
        return true;
    }
    return (m_lock.isLocked() || (QDir().mkpath(folder()) && m_lock.tryLock()))
        && writeFile(m_path, prettyJson(toJson(m_document.plan())), Overwrite::Yes);
}

} // namespace headroom
