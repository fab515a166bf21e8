#include "app/command.h"

namespace headroom {

// Each is defined in the file of its name.
Command windowCommand();
Command estimateCommand();
Command exportCommand();
Command inventoryCommand();
Command catalogCommand();

const std::vector<Command>& commands()
{
    static const std::vector<Command> all{
        windowCommand(), estimateCommand(), exportCommand(), inventoryCommand(), catalogCommand(),
    };
    return all;
}

} // namespace headroom
