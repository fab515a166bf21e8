#include "core/export/slurm.h"

#include "core/export/header.h"
#include "core/export/launch.h"
#include "core/export/request.h"

namespace headroom {

QString slurmScript(const Run& run)
{
    const Request request = requestFor(run);
    QString text = QStringLiteral("#!/usr/bin/env bash\n"
                                  "#SBATCH --job-name=%1\n"
                                  "#SBATCH --nodes=%2\n"
                                  "#SBATCH --ntasks-per-node=1\n"
                                  "#SBATCH --gres=gpu:%3\n"
                                  "#SBATCH --cpus-per-task=%4\n"
                                  "#SBATCH --mem=%5G\n")
                       .arg(request.jobName)
                       .arg(run.hardware.nodes)
                       .arg(run.hardware.gpusPerNode)
                       .arg(request.cores)
                       .arg(request.memoryGib);
    if (const auto minutes = request.minutes)
        text += QStringLiteral("#SBATCH --time=%1:%2:00\n").arg(*minutes / 60).arg(*minutes % 60, 2, 10, QChar('0'));
    text += '\n' + headerComment(run) + "# Submit it with sbatch from the folder that holds the exported files.\n\n";
    if (run.hardware.nodes == 1)
        return text + shellCommand(run, launcherWords(run, Site::Slurm, {}));

    // Since Slurm 22.05, srun does not inherit --cpus-per-task.
    QStringList srun{"srun", QStringLiteral("--cpus-per-task=%1").arg(request.cores), "--kill-on-bad-exit=1"};
    if (const auto threads = restoredThreads(run, Site::Slurm))
        srun << QStringLiteral("--export=ALL,OMP_NUM_THREADS=%1").arg(*threads);
    return text + "MASTER_ADDR=$(scontrol show hostnames \"$SLURM_JOB_NODELIST\" | head -n 1)\n"
        + shellCommand(run, srun + launcherWords(run, Site::Slurm, {.address = "\"$MASTER_ADDR\""}));
}

} // namespace headroom
