#include "core/export/launch.h"

#include "core/base/json.h"
#include "core/export/header.h"
#include "core/export/quoting.h"
#include "core/export/trainerflags.h"

namespace headroom {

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
