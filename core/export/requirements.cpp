#include "core/export/requirements.h"

#include "core/base/json.h"
#include "core/export/features.h"
#include "core/export/spelling.h"

namespace headroom {
namespace {

// The packages that the plan has no version for, as they were on PyPI beside each release of transformers.
struct Companions {
    Version transformers; // from this one on
    const char* trl;
    const char* datasets;
    const char* bitsandbytes;
    const char* liger;
    const char* flashAttention;
};
constexpr Companions companionTable[] = {
    {{}, "0.7.1", "2.14.6", "0.41.1", "0.2.1", "2.3.3"},
    {{4, 36}, "0.7.10", "2.16.1", "0.42.0", "0.2.1", "2.5.2"},
    {{4, 39}, "0.10.1", "2.20.0", "0.43.1", "0.2.1", "2.5.8"}, // TRL 0.9 ignores precomputed log-probabilities
    {{4, 45}, "0.11.4", "3.0.1", "0.44.1", "0.3.1", "2.6.3"},
    {{4, 46}, "0.12.1", "3.1.0", "0.45.0", "0.4.2", "2.7.0.post2"},
    {{4, 48}, "0.15.2", "3.3.2", "0.45.3", "0.5.4", "2.7.4.post1"},
    {{4, 51}, "0.19.0", "3.6.0", "0.46.0", "0.5.10", "2.7.4.post1"},
    {{4, 55}, "0.22.1", "4.0.0", "0.47.0", "0.6.2", "2.8.3"},
    {{4, 57}, "0.25.1", "4.4.1", "0.48.2", "0.6.4", "2.8.3"},
    {{5, 0}, "1.20.0", "5.2.0", "0.50.2", "0.8.7", "2.8.3.post2"},
};

const Companions& companionsOf(const Run& run)
{
    // The newest TRL asks for these as well.
    const bool tooOldForTrl = run.software.accelerate < Version{1, 12} || run.software.torch < Version{2, 6};
    const Version version =
        std::min(run.software.transformers, tooOldForTrl ? Version{4, 57} : run.software.transformers);
    return *std::prev(std::ranges::upper_bound(companionTable, version, {}, &Companions::transformers));
}

bool needsBitsAndBytes(const Run& run)
{
    const Optimizer optimizer = run.training.optimizer;
    return isQuantized(run.training.weights) || optimizer == Optimizer::AdamW8bit || optimizer == Optimizer::PagedAdamW
        || optimizer == Optimizer::PagedAdamW8bit || optimizer == Optimizer::Lion;
}

} // namespace

bool preparesDataWithTrl(const Run& run)
{
    return &companionsOf(run) == &*std::rbegin(companionTable);
}

QString requirementsText(const Run& run)
{
    const auto& software = run.software;
    const Companions& companions = companionsOf(run);
    const bool dpo = run.training.objective == Objective::Dpo;
    const bool bundled = !run.namesScript;
    QString text = QStringLiteral("# The versions that the run was estimated with: pip install -r requirements.txt\n");
    if (run.hardware.gpu.amd)
        text += "# PyPI's torch is for NVIDIA GPUs. First install the same version for ROCm, from pytorch.org.\n";
    else if (run.hardware.gpu.computeCapability < 7.5 && software.torch >= Version{2, 8})
        text += "# PyPI's torch may have no kernels for this GPU. First install a build that has, from pytorch.org.\n";
    const auto pin = [&](bool needed, const char* name, const QString& version) {
        if (needed)
            text += name + ("==" + version) + (version.count('.') == 1 ? ".*\n" : "\n");
    };
    pin(true, "torch", toString(software.torch));
    pin(true, "transformers", toString(software.transformers));
    pin(true, "accelerate", toString(software.accelerate));
    pin(run.isDeepSpeed(), "deepspeed", toString(software.deepspeed));
    pin(run.isLora(), "peft", toString(software.peft));
    pin(dpo || (bundled && (preparesDataWithTrl(run) || run.training.packing)), "trl", companions.trl);
    pin(dpo || bundled, "datasets", companions.datasets);
    pin(needsBitsAndBytes(run), "bitsandbytes", companions.bitsandbytes);
    pin(!ligerSwitches(run).is_null(), "liger-kernel", companions.liger);
    if (software.torch < Version{2, 4})
        text += "numpy<2  # this torch was built before NumPy 2\nsetuptools<80  # it imports pkg_resources\n";
    if (dpo && software.transformers < Version{4, 46})
        text += "rich  # this TRL imports it\n";
    text += "sentencepiece  # for tokenizers that have no tokenizer.json\nprotobuf\n";
    if (exports(Feature::FlashAttention, run))
        text += QStringLiteral(
                    "# It is built against torch, so afterwards: pip install --no-build-isolation flash-attn==%1\n")
                    .arg(companions.flashAttention);
    return text;
}

} // namespace headroom
