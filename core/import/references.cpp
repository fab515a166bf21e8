#include "core/base/files.h"
#include "core/import/assemble.h"
#include "core/import/optionrules.h"
#include "core/import/readers.h"

#include <QDir>
#include <QFileInfo>

namespace headroom {
namespace {

constexpr Bytes largestConfig = KiB * 256;

std::optional<Source> configAt(const QString& path, const QString& root, Syntax wanted)
{
    const QFileInfo file(path);
    // A link or ".." must not lead out of the repository.
    if (!file.isFile() || file.size() > wholeBytes(largestConfig)
        || !file.canonicalFilePath().startsWith(root.endsWith('/') ? root : root + '/'))
        return std::nullopt;
    const auto text = readText(path);
    const auto facts = text ? gatherFacts({{path, *text}}) : fail(QString());
    if (!facts || facts->files.empty() || !facts->files.front().is(wanted))
        return std::nullopt;
    return Source{path, *text, true};
}

std::optional<Source> findConfig(const QString& reference, const QString& recipe, Syntax wanted)
{
    const QStringList folders = foldersUpToRoot(recipe);
    QStringList places;
    for (const QString& folder : folders)
        places << QDir(folder).filePath(reference);
    places << QDir(folders.front()).filePath(reference.section('/', -1));
    for (const QString& place : std::as_const(places)) {
        if (auto found = configAt(QDir::cleanPath(place), folders.back(), wanted)) {
            if (QDir::isRelativePath(recipe))
                found->name = QDir().relativeFilePath(found->name);
            return found;
        }
    }
    return std::nullopt;
}

} // namespace

QStringList foldersUpToRoot(const QString& path)
{
    const QString own = QFileInfo(QFileInfo(path).absolutePath()).canonicalFilePath();
    QStringList folders;
    for (QDir folder(own);;) {
        folders << folder.path();
        // An archive of a repository has no .git.
        if (folder.exists(".git") || folder.exists("pyproject.toml") || folder.exists("setup.py"))
            return folders;
        if (!folder.cdUp())
            return {own};
    }
}

QString referenceTo(Syntax config, Facts& facts)
{
    const QStringList names = config == Syntax::AccelerateConfig
        ? QStringList{"accelerate_config_file", "accelerate_config"}
        : config == Syntax::FsdpConfig ? QStringList{"fsdp_config"}
                                       : QStringList{facts.table().deepSpeedOption, "deepspeed_config", "ds_config"};
    for (const QString& name : names) {
        const auto option = givenOption(facts, name);
        if (option && option->scalar().is_string() && option->word().contains('.') && !option->word().contains('{'))
            return asText(option->scalar());
    }
    return {};
}

void addReferencedConfigs(std::vector<Source>& sources)
{
    std::vector<Source> recipes;
    std::ranges::copy_if(sources, std::back_inserter(recipes), [](const Source& source) {
        return source.text.size() <= wholeBytes(documentLimit)
            && (source.text.contains("deepspeed") || source.text.contains("_config")
                || source.text.contains("config_file") || source.text.contains("zero_opt"))
            && !isLog(source.text);
    });
    // The accelerate file comes first, as it may name the ds_config.
    for (const Syntax config : {Syntax::AccelerateConfig, Syntax::DeepSpeedConfig}) {
        auto facts = recipes.empty() ? fail(QString()) : gatherFacts(recipes);
        if (!facts)
            return;
        const QString reference = referenceTo(config, *facts);
        if (reference.isEmpty()
            || std::ranges::any_of(facts->files, [&](const RecipeFile& file) { return file.is(config); }))
            continue;
        for (const RecipeFile& file : facts->files) {
            if (const auto found =
                    QFileInfo(file.name).isFile() ? findConfig(reference, file.name, config) : std::nullopt) {
                sources.push_back(*found);
                recipes.push_back(*found);
                break;
            }
        }
    }
}

} // namespace headroom
