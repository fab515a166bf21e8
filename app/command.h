#pragma once

#include "app/output.h"
#include "core/base/files.h"
#include "core/plan/plan.h"
#include "core/plan/run.h"

#include <QHash>

#include <vector>

namespace headroom {

struct Option {
    enum class Kind { Flag, Value, Repeated };

    const char* names; // "-o,--output"; the command asks for it by the last name
    Kind kind;
    const char* placeholder; // "FILE"; null for a flag
    const char* help; // QT_TRANSLATE_NOOP("headroom::Tr", ...)
};

// A command line, once parsed. Every command also has --json, --lang and --set.
struct Arguments {
    QStringList operands;
    QHash<QString, QStringList> options;

    bool has(const QString& name) const { return options.contains(name); }
    QString value(const QString& name) const { return has(name) ? options[name].constLast() : QString(); }
    QStringList values(const QString& name) const { return options.value(name); }
    bool json() const { return has("--json"); }
    Overwrite overwrite() const { return has("--force") ? Overwrite::Yes : Overwrite::No; }
};

// What a command needs of Qt: anything past Core slows the start.
enum class Surface { Terminal, Offscreen, Display };

struct Command {
    const char* name;
    const char* operands; // "[PLAN]", "FILE...": how many there may be is read from this
    const char* summary; // QT_TRANSLATE_NOOP("headroom::Tr", ...)
    std::vector<Option> options;
    Result<int> (*run)(const Arguments&); // the exit status; an error prints its message and gives 2
    Surface (*surface)(const Arguments&) = nullptr; // Terminal when null
};

// The window comes first, and has no name.
const std::vector<Command>& commands();

// The plan in the first operand, or an empty one, with the --set values over it. The secrets that it leaves out are
// reported on standard error.
Result<Plan> planFromArguments(const Arguments& arguments);
Result<void> applySets(Plan& plan, const Arguments& arguments);

struct ResolvedPlan {
    Plan plan;
    Run run;
};

Result<ResolvedPlan> resolvedFromArguments(const Arguments& arguments);

// An error of resolve(), with the plan's file in front.
tl::unexpected<Error> failInPlan(const Arguments& arguments, const Error& error);

} // namespace headroom
