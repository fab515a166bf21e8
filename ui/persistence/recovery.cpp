#include "ui/persistence/recovery.h"

#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/plan/planjson.h"
#include "ui/document/plandocument.h"
#include "ui/persistence/storedsettings.h"

#include <QDateTime>
#include <QDir>
#include <QUuid>

namespace headroom {
namespace {

void keepToOwner(const QString& path)
{
    constexpr auto owners = QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner;
    QFile::setPermissions(path, QFile::permissions(path) & owners);
}

// The folder is made private first, so that other users can never read the copy.
bool writeCopy(const QString& path, const Plan& plan)
{
    keepToOwner(Recovery::folder());
    return writeFile(path, prettyJson(toJson(plan)), Overwrite::Yes).map([&] { keepToOwner(path); }).has_value();
}

// Preserves the modification time, which is shown to the user and orders the copies.
void rewriteCopy(const QString& path, const Plan& plan)
{
    const QDateTime written = QFileInfo(path).lastModified();
    if (QFile copy(path); writeCopy(path, plan) && copy.open(QIODevice::Append))
        copy.setFileTime(written, QFile::FileModificationTime);
}

} // namespace

Recovery::Recovery(PlanDocument& document)
    : m_document(document)
    , m_path(folder() + '/' + QUuid::createUuid().toString(QUuid::Id128) + ".json")
    , m_lock(m_path + ".lock")
{
    m_pause.setSingleShot(true);
    m_pause.setInterval(700); // avoids writing during a slider drag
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
    return dataFolder() + "/recovery";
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
    keepToOwner(folder());
    for (const QFileInfo& file : QDir(folder()).entryInfoList(QDir::Files | QDir::NoSymLinks))
        keepToOwner(file.filePath());
    for (const QString& path : abandonedCopies()) {
        Findings secrets;
        const auto plan = loadPlan(path, &secrets);
        if (plan && !secrets.isEmpty())
            rewriteCopy(path, *plan);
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

// A failed write does not interrupt the user: Save will report a disk problem.
bool Recovery::keepNow()
{
    if (!m_document.isModified()) {
        QFile::remove(m_path);
        return true;
    }
    return (m_lock.isLocked() || (QDir().mkpath(folder()) && m_lock.tryLock())) && writeCopy(m_path, m_document.plan());
}

} // namespace headroom
