#pragma once

#include "core/plan/run.h"

// The command that starts a run, before it is written out for a shell, Slurm or Kubernetes.
namespace headroom {

enum class Site { Shell, Slurm, Kubernetes };

// The plan's launcher, unless that cannot start this run there.
Launcher launcherOf(const Run& run, Site site);

// On one of several nodes, what only the site knows. Its words are written already, so no quoting touches them.
struct Rendezvous {
    QString address;
    QString nodeRank; // empty: the nodes number themselves as they meet
};

// The launcher's own words, up to the script. They hold no text of the user's.
QStringList launcherWords(const Run& run, Site site, const Rendezvous& rendezvous);

// The script and its arguments, a flag and its values on each line.
std::vector<QStringList> scriptLines(const Run& run);

// Names to strings.
Json launchEnvironment(const Run& run);

// A note for each flag in launch.args whose value gave way to the plan's.
void noteReplacedFlags(const Run& run, Findings& findings);

} // namespace headroom
