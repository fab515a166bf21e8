#include "tests/bench/frame/bench.h"

namespace headroom::bench {

HEADROOM_BENCH(command)
{
    for (const auto& [example, what] :
         {std::pair{"starter", "a plan that fits"}, {"alma-gemma", "a plan that needs fixes"}}) {
        const QString path = QStringLiteral(HEADROOM_SOURCE_DIR "/resources/examples/%1.json").arg(example);
        const ProcessCost cost = costOfRunning({"estimate", path, "--json"});
        report(QStringLiteral("`headroom estimate`, %1: time").arg(what), cost.time, milliseconds(30));
        report(QStringLiteral("`headroom estimate`, %1: memory").arg(what), cost.memory, MiB * 40);
    }
}

} // namespace headroom::bench
