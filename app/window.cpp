#include "app/command.h"

namespace headroom {

Command windowCommand()
{
    return {
        "",
        "[FILE...]",
        QT_TRANSLATE_NOOP(
            "headroom::Tr",
            "Plans the memory, time and cost of fine-tuning a language model. With no command it opens the window."),
        {},
        [](const Arguments&) -> Result<int> { return fail("this build has no window. See --help."); }};
}

} // namespace headroom
