#include "core/export/export.h"

#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/export/dsconfig.h"
#include "core/plan/planjson.h"
#include "core/plan/resolve.h"

#include <QDir>

namespace headroom {

bool formatApplies(Format format, const Run& run)
{
    return format == Format::DsConfig && run.isDeepSpeed();
}

QString fileName(Format format)
{
    static constexpr std::array names{"ds_config.json", "accelerate.yaml", "launch.sh",
                                      "job.sbatch",     "job.yaml",        "train.py"};
    return names.at(static_cast<std::size_t>(format));
}

Result<QString> exportText(Format format, const Run& run, ExportOptions options)
{
    if (!formatApplies(format, run))
        return fail(Tr::tr("ds-config is for DeepSpeed, and this plan's engine is %1. Export accelerate instead.")
                        .arg(nameOf(run.strategy.engine)));
    return QString::fromUtf8(prettyJson(deepSpeedConfig(run, options)));
}

Findings exportGaps(const Run&)
{
    return {};
}

Result<QStringList> writeBundle(const Plan& plan, const QString& folder, ExportOptions options, Overwrite overwrite)
{
    const auto run = resolve(plan);
    if (!run)
        return fail(run.error());
    const QDir directory(folder);
    std::vector<std::pair<QString, QByteArray>> files;
    for (const Format format : allFormats) {
        if (const auto text = exportText(format, *run, options))
            files.emplace_back(directory.filePath(fileName(format)), text->toUtf8());
    }
    files.emplace_back(directory.filePath("plan.json"), prettyJson(toSavedJson(plan)));

    for (const auto& [path, contents] : files) {
        if (overwrite == Overwrite::No && QFileInfo::exists(path))
            return fail(Error{Tr::tr("%1: it exists already. Add --force to replace it.").arg(path), fileExistsKey});
    }
    if (folder.isEmpty() || !directory.mkpath("."))
        return fail(Tr::tr("%1: cannot make this folder.").arg(folder));
    QStringList paths;
    for (const auto& [path, contents] : files) {
        if (const auto written = writeExport(path, contents, overwrite); !written)
            return fail(written.error());
        paths << path;
    }
    return paths;
}

Result<void> writeExport(const QString& path, const QByteArray& contents, Overwrite overwrite)
{
    return writeFile(path, contents, overwrite).map([&] {
        if (contents.startsWith("#!"))
            QFile::setPermissions(path, QFile::permissions(path) | QFile::ExeOwner);
    });
}

} // namespace headroom
