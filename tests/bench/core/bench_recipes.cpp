#include "core/base/files.h"
#include "core/base/json.h"
#include "core/rewrite/rewrite.h"
#include "tests/bench/frame/bench.h"

#include <QTemporaryDir>

namespace headroom::bench {

HEADROOM_BENCH(recipes)
{
    // What makes a notebook large is its outputs: images, and a line for each step.
    Json notebook = parseJson(readText(HEADROOM_SOURCE_DIR "/tests/data/recipes/trainer/lora.ipynb").value()).value();
    Json& outputs = notebook["cells"].back()["outputs"];
    outputs.push_back({{"output_type", "display_data"}, {"data", {{"image/png", std::string(2'500'000, 'A')}}}});
    outputs.push_back({{"output_type", "stream"},
                       {"text", std::vector<std::string>(50'000, "{'loss': 1.2345, 'grad_norm': 0.5, 'epoch': 1}\n")}});
    const QTemporaryDir folder;
    if (!writeFile(folder.filePath("large.ipynb"), prettyJson(notebook), Overwrite::Yes))
        qFatal("cannot write a temporary file");
    report("`headroom import`, a 5 MB notebook", costOfRunning({"import", folder.filePath("large.ipynb")}, 5).time,
           Seconds{1});

    const auto sources = readSources({HEADROOM_SOURCE_DIR "/tests/data/recipes/axolotl/qlora.yaml"});
    Plan plan = importSources(sources.value(), {.assignments = {"hardware.gpu=H100"}}).value().plan;
    plan.training.microBatch = 1;
    plan.training.seqLen = 1024;
    report("A recipe rewritten with two changes", medianTime([&] { rewriteRecipe(plan).value(); }), milliseconds(16));
}

} // namespace headroom::bench
