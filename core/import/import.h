#pragma once

#include "core/base/result.h"
#include "core/plan/finding.h"
#include "core/plan/plan.h"

#include <QStringList>

#include <vector>

namespace headroom {

// A file or a paste. Any mix of plans, configs, commands, scripts, logs and prose may be in one.
struct Source {
    QString name; // a path, where there is one: errors name it, and a plan's model is found beside it
    QString text;
};

struct Imported {
    Plan plan; // may lack its model and its GPU, and the findings then say so
    QStringList assumed; // key paths that the input does not state
    Findings findings;
};

// Nothing is executed, and no file that a source names is opened, but for a Headroom plan's model.
Result<Imported> importSources(const std::vector<Source>& sources);

// A file of any size up to logLimit (core/import/logfilter.h), without its progress bars. "-" is standard input.
Result<Source> readSource(const QString& path);

// {"plan", "assumed", "findings"}
Json toJson(const Imported& imported);

} // namespace headroom
