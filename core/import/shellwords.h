#pragma once

#include <QHash>
#include <QMap>
#include <QString>

#include <vector>

namespace headroom {

struct Word {
    QString text;
    bool resolved = true; // false where it holds a variable that is not set, or a command's output
    bool quoted = false;
};
using Words = std::vector<Word>;

// Splits text into words as a shell does, and forgives what pasting does to it. It runs nothing.
class Shell {
public:
    // From just after "NAME=" or "NAME+=". Moves `at` past the value.
    void assign(const QString& name, bool append, const QString& text, qsizetype& at);
    void define(const QString& name, const QString& value) { m_variables[name] = {{value}}; }
    // Unresolved where it is not set.
    Word value(const QString& name) const;

    // A variable that holds a secret expands to ${NAME}, so that its value spreads no further. These are the values.
    const QMap<QString, QString>& secrets() const { return m_secrets; }

    // One command, over continued lines and over lines that have lost their backslash. Moves `at` to its end.
    Words readCommand(const QString& text, qsizetype& at, int depth = 0);

private:
    Word withheld(const QString& name, const Word& value);
    Words readWord(const QString& text, qsizetype& at, int depth);
    Word readPlainWord(const QString& text, qsizetype& at, int depth);
    bool readQuoted(const QString& text, qsizetype& at, Word& word, int depth);
    void expand(const QString& text, qsizetype& at, Word& word, int depth);
    Word expandBraces(const QString& inside, int depth);
    Word calculate(const QString& expression, int depth);

    QHash<QString, Words> m_variables;
    QMap<QString, QString> m_secrets;
    qsizetype m_budget = 4'000'000; // characters left to expand: variables can double at every line
};

} // namespace headroom
