#include "ui/controls/hubcache.h"

#include "core/base/files.h"

#include <QDir>
#include <QRegularExpression>

#if defined(Q_OS_UNIX)
#include <pwd.h>
#endif

namespace headroom {
namespace {

// As Python's os.path.expanduser: "~" and "~name" at the start.
QString withHomeExpanded(const QString& path)
{
    const QString first = QDir::fromNativeSeparators(path).section('/', 0, 0);
    if (first == "~")
        return QDir::homePath() + path.mid(1);
#if defined(Q_OS_UNIX)
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing else here reads the user database
    if (const passwd* user = first.startsWith('~') ? getpwnam(qPrintable(first.mid(1))) : nullptr)
        return QFile::decodeName(user->pw_dir) + path.mid(first.size());
#endif
    return path;
}

// As os.path.expandvars: a variable that is not set stays as it is written.
QString withVariablesExpanded(const QString& path)
{
#if defined(Q_OS_WIN)
    static const QRegularExpression variable(R"((?|\$(\w+)|\$\{([^}]+)\}|%([^%]+)%))");
#else
    static const QRegularExpression variable(R"((?|\$(\w+)|\$\{([^}]+)\}))");
#endif
    QString expanded;
    qsizetype from = 0;
    for (const auto& match : variable.globalMatch(path)) {
        expanded += path.sliced(from, match.capturedStart() - from)
            + qEnvironmentVariable(qPrintable(match.captured(1)), match.captured());
        from = match.capturedEnd();
    }
    return expanded + path.sliced(from);
}

} // namespace

QString hubCacheFolder()
{
    const std::pair<const char*, const char*> places[] = {{"HF_HUB_CACHE", ""},
                                                          {"HUGGINGFACE_HUB_CACHE", ""},
                                                          {"HF_HOME", "/hub"},
                                                          {"XDG_CACHE_HOME", "/huggingface/hub"}};
    for (const auto& [variable, below] : places) {
        if (!qEnvironmentVariableIsEmpty(variable))
            return withVariablesExpanded(withHomeExpanded(qEnvironmentVariable(variable))) + below;
    }
    return QDir::homePath() + "/.cache/huggingface/hub";
}

std::vector<ModelPtr> cachedModels(const QString& folder)
{
    std::vector<ModelPtr> models;
    for (const QFileInfo& entry : QDir(folder).entryInfoList({"models--*"}, QDir::Dirs, QDir::Name)) {
        const QDir snapshots(entry.filePath() + "/snapshots");
        QStringList revisions = snapshots.entryList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time);
        const QString mainRevision = readText(entry.filePath() + "/refs/main").value_or(QString()).trimmed();
        if (const qsizetype index = revisions.indexOf(mainRevision); index > 0)
            revisions.move(index, 0);
        for (const QString& revision : std::as_const(revisions)) {
            if (auto model = modelFromFile(snapshots.filePath(revision))) {
                model->name = entry.fileName().section("--", 1).replace("--", "/");
                models.push_back(std::make_shared<const Model>(std::move(*model)));
                break;
            }
        }
    }
    return models;
}

} // namespace headroom
