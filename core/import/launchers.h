#pragma once

#include "core/import/facts.h"
#include "core/import/shellwords.h"

namespace headroom {

struct Flag {
    QString name; // without its dashes, with underscores
    Words values;
    QStringList written; // the flag and its values as they were given
};

// A command line in its parts.
struct Launch {
    std::optional<Launcher> launcher;
    Framework framework = Framework::Unknown;
    std::vector<Flag> launcherFlags;
    QString script;
    QStringList operands; // the script's, before its first flag
    std::vector<Flag> flags;

    int trainerOptions() const;
};

// From the launcher's name on. Words that start with a flag are a script's arguments alone.
Launch splitLaunch(const Words& words);
// How many processes start where, and what else the launcher's own flags say.
void readLauncherFlags(const Launch& launch, Precedence precedence, Facts& facts);
void readScriptFlags(const Launch& launch, Precedence precedence, Facts& facts);
// sbatch's and srun's.
void readSlurmFlags(const std::vector<Flag>& flags, Shell& shell, Facts& facts);
std::vector<Flag> splitFlags(const Words& words, std::size_t from = 0);

// DeepSpeed's dictionary of each host's GPUs.
void readWorldInfo(const QString& literal, Facts& facts);

} // namespace headroom
