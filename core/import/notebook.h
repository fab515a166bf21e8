#pragma once

#include "core/base/json.h"
#include "core/import/recipefile.h"

namespace headroom {

bool isNotebook(const Json& document);

// Between two cells in a notebook's code. It is a line of its own.
inline constexpr QLatin1String cellBreak("\n\x1e\n");

// The source of a notebook's code cells, one after another.
QString codeOf(const Json& notebook);

// Splits that code into its shell commands, its Python, and each config that a cell writes. Every part has the length
// of the whole, with the rest blanked out, so that a position in one is a position in all.
std::vector<RecipePart> partsOfNotebook(const QString& code);

QString withoutOutputs(Json notebook);

} // namespace headroom
