#pragma once

#include <QStringList>

namespace headroom {

// The secrets in a recipe's text. What follows a secret's name without quotes counts too, unless it is code: a call,
// an attribute or a variable.
QStringList secretsInRecipe(const QString& text);

} // namespace headroom
