#include "core/model/catalog.h"

#include "core/base/json.h"
#include "core/base/suggest.h"
#include "core/base/text.h"
#include "core/base/tr.h"

#include <QDir>

namespace headroom {
namespace {

QStringView withoutOrganisation(const QString& name)
{
    return QStringView(name).mid(name.lastIndexOf('/') + 1);
}

// The release that a name means, or nothing.
QString releaseNamed(const ModelEntry& entry, const QString& name)
{
    const auto matches = [&](const QString& known) {
        return withoutOrganisation(known).compare(withoutOrganisation(name), Qt::CaseInsensitive) == 0;
    };
    if (matches(entry.name) || std::ranges::any_of(entry.aliases, matches))
        return entry.name;
    const auto variant = std::ranges::find_if(entry.variants, matches);
    return variant == entry.variants.end() ? QString() : *variant;
}

} // namespace

std::vector<ModelEntry> readModelTables(const Json& tables)
{
    std::vector<ModelEntry> entries;
    for (const Json& table : tables) {
        const Json& columns = table.at("columns");
        for (const Json& row : table.at("models")) {
            Json config = table.at("shared");
            const Json& values = row.at("values");
            for (std::size_t column = 0; column < columns.size(); ++column) {
                if (values.at(column) != "-") // the family's default
                    config[columns[column].get<std::string>()] = values[column];
            }
            entries.push_back({row.at("name").get<QString>(), row.value("variants", QStringList()),
                               row.value("aliases", QStringList()), JsonObject(std::move(config)),
                               choiceNamed<StoredFormat>(row.value("stored", QStringLiteral("plain"))).value()});
        }
    }
    return entries;
}

const std::vector<ModelEntry>& modelCatalog()
{
    static const auto catalog = readModelTables(jsonResource(":/models.json"));
    return catalog;
}

ModelPtr catalogModel(const QString& name)
{
    for (const ModelEntry& entry : modelCatalog()) {
        const QString release = releaseNamed(entry, name);
        if (release.isEmpty())
            continue;
        // Another organisation's copy keeps its name, since exports pass it to from_pretrained.
        const bool mirror = name.count('/') == 1
            && name.section('/', 0, 0).compare(release.section('/', 0, 0), Qt::CaseInsensitive) != 0;
        Model model = modelFromConfig(entry.config.json(), mirror ? name : release).value();
        model.inCatalog = true;
        model.shape.storedFormat = entry.storedFormat;
        return std::make_shared<const Model>(std::move(model));
    }
    return nullptr;
}

Result<ModelPtr> findModel(const QString& nameOrPath, const QString& folder)
{
    // A local config wins over a catalog model that shares its folder's name.
    const QFileInfo local(QDir(folder), nameOrPath);
    if (local.isFile() || (!nameOrPath.isEmpty() && QFileInfo::exists(local.filePath() + "/config.json")))
        return modelFromFile(local.filePath()).map([](Model m) { return std::make_shared<const Model>(std::move(m)); });
    if (ModelPtr model = nameOrPath.count('/') <= 1 ? catalogModel(nameOrPath) : nullptr)
        return model;

    QStringList names;
    for (const ModelEntry& entry : modelCatalog()) {
        for (const QString& name : QStringList{entry.name} + entry.variants)
            names << withoutOrganisation(name).toString();
    }
    return fail(Tr::tr("%1 is neither a catalog model nor a config.json on this machine.").arg(quoted(nameOrPath))
                + didYouMean(withoutOrganisation(nameOrPath).toString(), names) + ' '
                + Tr::tr("See \"headroom catalog models\"."));
}

} // namespace headroom
