#pragma once

#include "app/command.h"
#include "core/base/json.h"

namespace headroom {

// The plan in the operands, which may also be a recipe and its configs, with the --set values over it.
Result<Plan> planOrRecipeFromArguments(const Arguments& arguments);

// export --format recipe
Result<void> exportRecipe(const Arguments& arguments);

// Prints an export's result, and its findings on standard error or in the JSON.
void reportExport(Json result, const QByteArray& plain, const Findings& findings, bool asJson);

} // namespace headroom
