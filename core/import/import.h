#pragma once

#include "core/base/result.h"
#include "core/import/logfilter.h"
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

struct ImportOptions {
    Plan lender; // gives its model, and its hardware, where the sources name none
    QStringList assignments; // "key.path=value", over all that is read
};

// Nothing is executed, and no file that a source names is opened, but for a Headroom plan's model.
Result<Imported> importSources(const std::vector<Source>& sources, const ImportOptions& options = {});

// Takes the lender's model, and its hardware, where the plan has none, and lists them as assumed.
void borrowMissing(const Plan& lender, Imported& imported);

// Whether the settings that decide most of an estimate were all read, rather than assumed.
bool isWellKnown(const Imported& imported);

// A file of any size up to logLimit, without its progress bars. "-" is standard input.
Result<Source> readSource(const QString& path, const StopCheck& stop = {});
Result<std::vector<Source>> readSources(const QStringList& paths, const StopCheck& stop = {});

// {"plan", "assumed", "findings"}
Json toJson(const Imported& imported);

} // namespace headroom
