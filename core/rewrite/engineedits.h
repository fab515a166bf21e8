#pragma once

#include "core/rewrite/draft.h"

// The edits that a row of a tool's table cannot describe: an engine's config, and the number of processes.
namespace headroom {

// Makes an edit, and says whether the files changed.
using EditFunction = std::function<bool(const OptionEdit&, bool mayAdd)>;

// Takes out the options and configs of engines that the run does not use.
bool removeOtherEngines(RecipeDraft& draft, const Run& run, const EditFunction& edit);

// Writes the run's ds_config, FSDP config or accelerate file, and points the recipe to it. A config that the recipe
// had is left as it is, since other recipes may share it. `prefix` goes before the new files' names.
bool writeEngine(RecipeDraft& draft, const Run& run, const QString& prefix, const EditFunction& edit);

bool writeProcessCount(RecipeDraft& draft, const Run& run, const QString& prefix, const EditFunction& edit);

// The variables that the command needs, and that only a script can set.
OptionEdits environmentFor(RecipeDraft& draft, const Run& run);

} // namespace headroom
