#include "core/export/userflags.h"

namespace headroom {
namespace {

qsizetype lastIndexOfFlag(const QStringList& words, const QString& flag)
{
    for (qsizetype index = words.size() - 1; index >= 0; --index) {
        if (namesFlag(words[index], flag))
            return index;
    }
    return -1;
}

} // namespace

bool namesFlag(const QString& word, const QString& flag)
{
    return word.startsWith(u"--") && "--" + word.section('=', 0, 0).mid(2).replace('-', '_') == flag;
}

bool hasUserFlag(const Run& run, const QString& flag)
{
    return lastIndexOfFlag(run.launch.args, flag) >= 0;
}

QString userFlagValue(const Run& run, const QString& flag)
{
    const QStringList& words = run.launch.args;
    const qsizetype index = lastIndexOfFlag(words, flag);
    if (index < 0)
        return {};
    if (words[index].contains('='))
        return words[index].section('=', 1);
    const QString next = words.value(index + 1);
    return next.startsWith(u"--") ? QString() : next;
}

std::optional<Count> statedSteps(const Run& run)
{
    if (const Count own = userFlagValue(run, "--max_steps").toLongLong(); own > 0)
        return own;
    return run.workload.steps || run.workload.tokens ? run.totalSteps : std::nullopt;
}

} // namespace headroom
