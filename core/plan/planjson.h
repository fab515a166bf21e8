#pragma once

#include "core/base/files.h"
#include "core/plan/settings.h"

namespace headroom {

// Checks every key and value, but not the rules between them: resolve() does. The model and the GPU may be
// missing. A model's path is relative to `folder`. Secrets are left out, and `leftOut` gets a finding for each.
Result<Plan> planFromJson(const Json& json, const QString& folder = {}, Findings* leftOut = nullptr);
Result<Plan> loadPlan(const QString& path, Findings* leftOut = nullptr);

// What the user set, with a catalog model by its name.
Json toJson(const Plan& plan);

// The same with the model's shape written out.
Json toJsonWithModel(const Plan& plan);

// Sets any key by its dotted path: a setting, a whole section, `model`, or a key inside `model` or inside one of
// the free-form objects. Null unsets. After an error the plan is as it was.
Result<void> setValue(Plan& plan, std::string_view path, const Json& value, const QString& folder = {});

// The same from "key.path=text", read by the key's type.
Result<void> setFromText(Plan& plan, const QString& assignment);

// A user's assignments. Unlike the two above it leaves out secrets, and gives a finding for each.
Result<Findings> setFromUser(Plan& plan, const QStringList& assignments);

// {key path: value} for every key that differs: what setValue() must be given to turn one plan into the other.
Json differences(const Plan& before, const Plan& after);

} // namespace headroom
