#pragma once

#include <QStringList>

// On several nodes, DeepSpeed's launcher starts the ranks through pdsh. It passes on only a few variables, prints the
// command in its log, and leaves that command to be read again by each node's shell.
namespace headroom {

inline constexpr QLatin1String pdshFunctionName("on_nodes");

// A bash function that runs the launcher's command so that the variables, the secrets and the arguments arrive whole.
// The launcher reads the first `launcherWords` of the command itself.
QString pdshFunction(const QStringList& variables, const QStringList& secrets, qsizetype launcherWords);

// Whether a word arrives whole without that function.
bool survivesPdsh(const QString& word);

} // namespace headroom
