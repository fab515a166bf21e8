#pragma once

#include "core/base/json.h"
#include "core/plan/settings.h"

// One setting's value to and from JSON and text. Errors name the key, the reason and the nearest right value.
namespace headroom {

inline constexpr std::string_view recipeTexts = "recipe.texts";
inline constexpr JsonSize largestRecipe{16, MiB};

Json toJson(const Setting& setting, const SettingValue& value);
Result<SettingValue> checkedValue(const Setting& setting, const Json& json);

// Text typed after --set or into a box, as the JSON that the setting's type calls for.
Json typedValue(const Setting& setting, const QString& text);

} // namespace headroom
