#pragma once

#include <QHash>
#include <QString>

namespace headroom {

struct TemplateValues {
    QHash<QString, bool> switches;
    QHash<QString, QString> words;
};

// A resource in which "@if a !b" (all must hold), "@else" and "@end" lines choose lines, and "@{name}" stands for a
// word. Words are put in once, and never read again.
QString fillTemplate(const QString& resourcePath, const TemplateValues& values);

} // namespace headroom
