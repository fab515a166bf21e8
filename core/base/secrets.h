#pragma once

#include <QStringList>

#include <vector>

// Recognising tokens, keys and passwords: by their name, by their shape, and inside a URL.
namespace headroom {

// Whether the name of a flag, a variable or a key says by itself that it holds a secret.
bool namesSecret(const QString& name);

// Whether the whole value is a secret under this name. A switch, a path and a ${VARIABLE} are none.
bool isSecretValue(const QString& name, const QString& value);

// Whether a value is too unusual to stand anywhere else by chance, as a word or a number might.
bool isDistinctive(const QString& value);

// Whether a text holds a secret that was recognised elsewhere. A short one counts only as the whole text.
bool repeatsSecret(const QString& text, const QString& secret);

struct Secret {
    QString value;
    QString name; // what the text calls it, such as "api_key"; empty where only its shape tells
    qsizetype start = 0;
    bool certain = true; // false after a name alone, where code may have a variable
};

// The secrets inside a text, in order and without overlaps.
std::vector<Secret> findSecrets(const QString& text);

inline constexpr QLatin1String hiddenSecret("<token>");

// With hiddenSecret for each one that is found, and for each of the values that are known to be secret.
QString withoutSecrets(QString text, const QStringList& known = {});

// "${NAME}": how a plan refers to the variable that holds a secret.
QString variableReference(const QString& name);
bool isVariableName(const QString& name);

} // namespace headroom
