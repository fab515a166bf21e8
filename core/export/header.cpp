#include "core/export/header.h"

#include "core/export/export.h"
#include "core/export/quoting.h"

#include <utility>

namespace headroom {
namespace {

QStringList packagesOf(const Run& run)
{
    const auto& training = run.training;
    const Optimizer optimizer = training.optimizer;
    const bool bitsAndBytes = isQuantised(training.weights) || optimizer == Optimizer::AdamW8bit
        || optimizer == Optimizer::PagedAdamW || optimizer == Optimizer::PagedAdamW8bit || optimizer == Optimizer::Lion;
    QStringList packages{"torch", "transformers", "accelerate"};
    for (const auto& [needed, name] : {std::pair{run.isDeepSpeed(), "deepspeed"},
                                       {run.isLora(), "peft"},
                                       {bitsAndBytes, "bitsandbytes"},
                                       {training.objective == Objective::Dpo, "trl"},
                                       {training.liger || training.loss == Loss::Fused, "liger-kernel"},
                                       {training.attention == Attention::Flash, "flash-attn"}}) {
        if (needed)
            packages << name;
    }
    return packages;
}

} // namespace

QString headerComment(const Run& run)
{
    QStringList lines;
    if (run.name)
        lines << "Plan: " + *run.name;
    lines
        << QStringLiteral("Planned with Headroom for %1 x %2.").arg(QString::number(run.gpus()), run.hardware.gpu.name);
    lines << "Packages: " + packagesOf(run).join(", ") + '.';
    if (run.namesScript)
        lines << "The estimate holds if the script loads the model as " + fileName(Format::Python) + " does.";
    else
        lines << "Add --train_file data.jsonl to train; without it, train.py tries a few steps on made-up text.";
    for (const Finding& finding : exportGaps(run))
        lines << "Note: " + englishMessage(finding);
    QString text;
    for (const QString& line : std::as_const(lines))
        text += "# " + commentText(line) + '\n';
    return text;
}

} // namespace headroom
