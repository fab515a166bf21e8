#include "ui/controls/hubcache.h"

#include "core/base/files.h"

#include <QDir>

namespace headroom {

QString hubCacheFolder()
{
    const std::pair<const char*, const char*> places[] = {{"HF_HUB_CACHE", ""},
                                                          {"HUGGINGFACE_HUB_CACHE", ""},
                                                          {"HF_HOME", "/hub"},
                                                          {"XDG_CACHE_HOME", "/huggingface/hub"}};
    for (const auto& [variable, below] : places) {
        if (!qEnvironmentVariableIsEmpty(variable))
            return qEnvironmentVariable(variable) + below;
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
