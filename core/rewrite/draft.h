#pragma once

#include "core/import/facts.h"
#include "core/import/import.h"
#include "core/rewrite/editors.h"

namespace headroom {

// A recipe can be edited without knowing its model or its GPU. Others stand in for them.
Result<Run> resolveWithStandIns(Plan plan);

// A recipe's files while they are edited, with what import makes of them after each edit.
class RecipeDraft {
public:
    // `context` is the plan that they should come to describe. It lends what no recipe states, such as the GPU.
    static Result<RecipeDraft> of(std::vector<Source> sources, const Plan& context);

    const std::vector<Source>& sources() const { return m_sources; }
    Facts& facts() { return m_facts; }
    const Imported& imported() const { return m_imported; }
    const Plan& plan() const { return m_plan; }
    const Run& run() const { return m_run; }

    // The value that the files give an option. Null if they do not have it.
    Json given(const QString& name);
    const RecipeFile* fileOf(Syntax syntax) const;
    bool has(Syntax syntax) const;

    // Each returns whether the files changed. They do not if they have no place for the edit, or would not be read.
    bool edit(const OptionEdit& edit, EditRules rules);
    // Takes the place of the config of that kind. Empty text only removes it.
    bool setConfig(Syntax syntax, const Source& config);

private:
    Result<void> read(std::vector<Source> sources);
    bool editPart(const RecipeFile& file, const RecipePart& part, const OptionEdit& edit, EditRules rules);

    Plan m_context;
    std::vector<Source> m_sources;
    Facts m_facts;
    Imported m_imported;
    Plan m_plan;
    Run m_run;
};

} // namespace headroom
