#include "core/export/export.h"

#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/export/accelerate.h"
#include "core/export/dsconfig.h"
#include "core/export/fsdpconfig.h"
#include "core/export/kubernetes.h"
#include "core/export/launch.h"
#include "core/export/python.h"
#include "core/export/quoting.h"
#include "core/export/requirements.h"
#include "core/export/slurm.h"
#include "core/export/spelling.h"
#include "core/frameworks/needs.h"
#include "core/resolve/resolve.h"
#include "core/resolve/savedplan.h"

#include <QDir>

#include <QFile>
#include <QFileInfo>

namespace headroom {

bool formatApplies(Format format, const Run& run)
{
    if (format != Format::FsdpConfig)
        return format != Format::DsConfig || run.isDeepSpeed();
    return run.isFsdp() && engineByFlags(run) && run.has(transformers::fsdpConfigFile);
}

QString fileName(Format format)
{
    static constexpr std::array names{"ds_config.json", "accelerate.yaml", "launch.sh",        "job.sbatch",
                                      "job.yaml",       "load_model.py",   "fsdp_config.json", "requirements.txt"};
    return names.at(static_cast<std::size_t>(format));
}

Result<QString> exportText(Format format, const Run& run, ExportOptions options)
{
    const bool applies = formatApplies(format, run);
    switch (format) {
    case Format::DsConfig:
        if (!applies)
            return fail(Tr::tr("ds-config is for DeepSpeed, and this plan's engine is %1. Export accelerate instead.")
                            .arg(nameOf(run.strategy.engine)));
        return QString::fromUtf8(prettyJson(deepSpeedConfig(run, options)));
    case Format::FsdpConfig:
        if (!applies)
            return fail(Tr::tr("fsdp-config is for the Trainer's --fsdp in transformers 4.27 to 4.40. Export launch or "
                               "accelerate instead."));
        return QString::fromUtf8(prettyJson(trainerFsdpConfig(run)));
    case Format::Accelerate: return yamlText(accelerateConfig(run));
    case Format::Launch: return launchScript(run);
    case Format::Slurm: return slurmScript(run);
    case Format::Kubernetes: return kubernetesJob(run);
    case Format::Requirements: return requirementsText(run);
    case Format::Python: break;
    }
    return modelLoader(run);
}

namespace {

Result<QStringList> writeExports(const std::vector<NamedFile>& files, Overwrite overwrite)
{
    return writeFiles(files, overwrite).map([&] {
        QStringList paths;
        for (const auto& [path, contents] : files) {
            if (contents.startsWith("#!") && QFileInfo(path).isFile())
                QFile::setPermissions(path, QFile::permissions(path) | QFile::ExeOwner);
            paths << path;
        }
        return paths;
    });
}

} // namespace

Result<QStringList> writeBundle(const Plan& plan, const QString& folder, ExportOptions options, Overwrite overwrite)
{
    const auto run = resolve(plan);
    if (!run)
        return fail(run.error());
    const QDir directory(folder);
    std::vector<NamedFile> files;
    for (const Format format : allFormats) {
        if (const auto text = exportText(format, *run, options))
            files.emplace_back(directory.filePath(fileName(format)), text->toUtf8());
    }
    if (!run->namesScript) {
        files.emplace_back(directory.filePath(run->launch.script), trainingScript(*run).toUtf8());
        for (const QString name : {"data_formats.py", "data_encoding.py", "output_folder.py"})
            files.emplace_back(directory.filePath(name), resource(":/export/" + name));
    }
    // Where the name in the command does not tell the shape.
    if (!run->model->inCatalog || run->modelId != run->model->name)
        files.emplace_back(directory.filePath("model_config.json"), prettyJson(run->model->config.json()));
    files.emplace_back(directory.filePath("plan.json"), prettyJson(toSavedJson(plan)));

    if (folder.isEmpty() || !directory.mkpath("."))
        return fail(Tr::tr("%1: cannot make this folder.").arg(folder));
    return writeExports(files, overwrite);
}

Result<void> writeExport(const QString& path, const QByteArray& contents, Overwrite overwrite)
{
    return writeExports({{path, contents}}, overwrite).map([](const QStringList& /*paths*/) {});
}

} // namespace headroom
