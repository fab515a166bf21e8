#include "core/export/requirements.h"

#include "core/base/json.h"
#include "core/export/spelling.h"
#include "core/frameworks/companions.h"
#include "core/frameworks/needs.h"
#include "core/step/features.h"
#include "core/step/objective.h"

namespace headroom {
namespace {

bool needsBitsAndBytes(const Run& run)
{
    const Optimizer optimizer = run.training.optimizer;
    return isQuantized(run.training.weights) || optimizer == Optimizer::AdamW8bit || optimizer == Optimizer::PagedAdamW
        || optimizer == Optimizer::PagedAdamW8bit || optimizer == Optimizer::Lion;
}

} // namespace

bool preparesDataWithTrl(const Run& run)
{
    return run.has(trl::trainingChatTemplates);
}

QString requirementsText(const Run& run)
{
    const auto& software = run.software;
    const Companions& companions = companionsOf(software);
    const bool trainsWithTrl = objectiveOf(run).trainer != nullptr;
    const bool bundled = !run.namesScript;
    QString text = QStringLiteral("# The versions that the run was estimated with: pip install -r requirements.txt\n");
    if (run.hardware.gpu.amd)
        text += "# PyPI's torch is for NVIDIA GPUs. First install the same version for ROCm, from pytorch.org.\n";
    else if (!run.has(torch::wheelsFor(run.hardware.gpu)))
        text += "# PyPI's torch has no kernels for this GPU. First install a build that has, from pytorch.org.\n";
    const auto pin = [&](bool needed, const char* name, const QString& version) {
        if (needed)
            text += name + ("==" + version) + (version.count('.') == 1 ? ".*\n" : "\n");
    };
    pin(true, "torch", toString(software.torch));
    pin(true, "transformers", toString(software.transformers));
    pin(true, "accelerate", toString(software.accelerate));
    pin(run.isDeepSpeed(), "deepspeed", toString(software.deepspeed));
    pin(run.isLora(), "peft", toString(software.peft));
    pin(trainsWithTrl || (bundled && (preparesDataWithTrl(run) || run.training.packing)), "trl",
        toString(software.trl));
    pin(trainsWithTrl || bundled, "datasets", datasetsFor(software));
    pin(needsBitsAndBytes(run), "bitsandbytes", companions.bitsandbytes);
    pin(!ligerSwitches(run).is_null(), "liger-kernel", companions.liger);
    if (!run.has(torch::numpy2))
        text += "numpy<2  # this torch was built before NumPy 2\nsetuptools<80  # it imports pkg_resources\n";
    if (trainsWithTrl && run.has(trl::importsRich))
        text += "rich  # this TRL imports it\n";
    text += "sentencepiece  # for tokenizers that have no tokenizer.json\nprotobuf\n";
    if (exports(Feature::FlashAttention, run))
        text += QStringLiteral(
                    "# It is built against torch, so afterwards: pip install --no-build-isolation flash-attn==%1\n")
                    .arg(companions.flashAttention);
    return text;
}

} // namespace headroom
