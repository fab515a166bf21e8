#pragma once

#include "core/import/import.h"
#include "core/recipes/optionvalues.h"

// The user's own recipe, with only the lines changed that the plan needs. Each edit is checked by importing the result.
namespace headroom {

struct RewrittenFile {
    QString name; // as the plan has it, or as the recipe names a new file
    QString place; // its path in a folder that the recipe is started from
    QString before; // empty for a new file
    QString after;
    bool isConfig = false;

    bool isNew() const { return before.isEmpty(); }
    bool isChanged() const { return before != after; }
};

struct RewrittenRecipe {
    std::vector<RewrittenFile> files; // the recipe first
    QStringList edits; // in the tool's own words, such as "finetuning_type: lora"
    QStringList gaps; // the plan keys that the recipe could not be made to say
    bool isScript = false; // the user's own code, which can be made to do more than its options say
    Findings findings;
};

struct RewriteOptions {
    std::optional<Tool> tool; // write a new recipe for this tool
    QString prefix; // before the names of new configs, as seen from where the run is started
};

// Without recipe files or a tool it is an error.
Result<RewrittenRecipe> rewriteRecipe(const Plan& plan, const RewriteOptions& options = {});

// The tools that a new recipe can be written for.
std::vector<Tool> writableTools();

} // namespace headroom
