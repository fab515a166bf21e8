#pragma once

#include "core/base/jsonfwd.h"
#include "core/base/result.h"
#include "core/model/shape.h"

#include <QStringList>

namespace headroom {

struct Model {
    QString name; // a catalog name, a path, or empty for an inline config that names neither
    bool inCatalog = false;
    JsonObject config; // Hugging Face keys
    Shape shape;
    QStringList unmodelled; // config fields that change memory in ways that Headroom does not follow
};

using ModelPtr = std::shared_ptr<const Model>;

// The name defaults to the config's _name_or_path. An unknown model_type is refused, with the known ones.
Result<Model> modelFromConfig(const Json& config, const QString& name = {});

// A config.json, or the folder that holds it.
Result<Model> modelFromFile(const QString& path);

// "Llama-2-7b-hf", or "Custom llama".
QString shortName(const Model& model);

} // namespace headroom
