#pragma once

#include "core/plan/finding.h"
#include "core/plan/plan.h"

#include <QMap>

namespace headroom {

// What stands for a secret in the text of a recipe. It is one word in every language.
inline constexpr QLatin1String secretPlaceholder("LEFT_OUT_BY_HEADROOM");

struct LeftOut {
    Findings findings; // a secret_left_out for each
    QStringList values; // to hide them elsewhere
};

// Takes every secret out of a plan. In launch.args it becomes ${NAME}, and launch.secrets lists NAME: the variable
// that held it, in launch.env or among `variables`, or else one named after its flag. Other keys lose it.
// `known` are values that the plan's sources have shown to be secrets.
// Call it wherever a plan is read or edited; resolve() and the exports rely on that.
LeftOut leaveOutSecrets(Plan& plan, const QMap<QString, QString>& variables = {}, const QStringList& known = {});

// The same finding for a secret that the plan has no place for, and for one that a variable now stands for.
Finding secretNotKept(const QString& place);
Finding secretInVariable(const QString& variable);
// Follows the findings of a plan that was read from a file.
Finding secretStillInFile();

} // namespace headroom
