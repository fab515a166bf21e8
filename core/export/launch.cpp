#include "core/export/launch.h"

#include "core/base/json.h"
#include "core/export/export.h"
#include "core/export/quoting.h"
#include "core/export/trainerflags.h"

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

QString shellCommand(const Run& run, const QStringList& launcher)
{
    QString text;
    const Json variables = launchEnvironment(run);
    for (const auto& [name, value] : variables.get_ref<const Json::object_t&>())
        text += "export " + QString::fromStdString(name) + '=' + shellWord(value.get<QString>()) + '\n';
    if (!text.isEmpty())
        text += '\n';
    text += launcher.join(' ') + ' ';
    for (QStringList words : scriptLines(run)) {
        std::ranges::transform(words, words.begin(), shellWord);
        text += words.join(' ') + " \\\n  ";
    }
    return text + "\"$@\"\n";
}

QString launchScript(const Run& run)
{
    QString text =
        "#!/usr/bin/env bash\n" + headerComment(run) + "# Run it in the folder that holds the exported files.\n";
    if (run.hardware.nodes > 1 && launcherOf(run, Site::Shell) == Launcher::DeepSpeed)
        text +=
            QStringLiteral("# Run it once, beside a file named hostfile with a line \"HOST slots=%1\" for each node.\n")
                .arg(run.hardware.gpusPerNode);
    else if (run.hardware.nodes > 1)
        text += QStringLiteral(
                    "# Run it on each node, with NODE_RANK from 0 to %1 and MASTER_ADDR the address of node 0.\n")
                    .arg(run.hardware.nodes - 1);
    return text + '\n'
        + shellCommand(run, launcherWords(run, Site::Shell, {"\"${MASTER_ADDR:?}\"", "\"${NODE_RANK:?}\""}));
}

} // namespace headroom
