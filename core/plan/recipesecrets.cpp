#include "core/plan/recipesecrets.h"

#include "core/base/secrets.h"

#include <QRegularExpression>

namespace headroom {

QStringList secretsInRecipe(const QString& text)
{
    static const QRegularExpression fallback(R"(\$\{(\w+):?[-=]["']?([^}"'\n]+))");
    static const QRegularExpression code(R"(\A[$<{`]|\A[\w.]+[(\[]|\A[a-z_]+(?:\.[a-z_]+)+\W*\z)");
    QStringList secrets;
    for (const Secret& secret : findSecrets(text)) {
        const bool isVariable =
            isVariableName(secret.value) && text.count(secret.value) > 1 && text.contains("import ");
        if (secret.certain || (!secret.value.contains(code) && !isVariable))
            secrets << secret.value;
    }
    // A script may also log in to things, with flags whose names say nothing.
    static const QRegularExpression login(
        R"re((?:\b(?:curl|wget)\b.*?\s(?:-u|--user)[ =]?["']?[^\s:]+:|\b(?:sshpass|mysql\w*|login)\b.*?\s-p ?["']?|\b(?:wandb|swanlab) login )([^\s"'-][^\s"']*))re");
    for (const auto& match : login.globalMatch(text))
        secrets << match.captured(1);
    for (const auto& match : fallback.globalMatch(text)) {
        if (isSecretValue(match.captured(1), match.captured(2)))
            secrets << match.captured(2);
    }
    return secrets;
}

} // namespace headroom
