#pragma once

#include "core/model/model.h"

namespace headroom {

struct ModelEntry {
    QString name;
    QStringList variants; // other releases of the same shape: instruct, chat
    QStringList aliases; // other spellings of `name`
    JsonObject config;
    StoredFormat storedFormat = StoredFormat::Plain;
};

// A catalog file holds a table per family: its columns are Hugging Face config keys, and a row is a model.
std::vector<ModelEntry> readModelTables(const Json& tables);

const std::vector<ModelEntry>& modelCatalog();

// Letter case and the "org/" prefix do not matter. Null when the catalog has no such name.
ModelPtr catalogModel(const QString& name);

// A catalog name, or else a path to a config.json or its folder, relative to `folder`.
Result<ModelPtr> findModel(const QString& nameOrPath, const QString& folder = {});

} // namespace headroom
