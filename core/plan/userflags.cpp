#include "core/plan/userflags.h"

namespace headroom {
namespace {

qsizetype lastIndexOfFlag(const QStringList& words, QStringView flag)
{
    for (qsizetype index = words.size() - 1; index >= 0; --index) {
        if (namesFlag(words[index], flag))
            return index;
    }
    return -1;
}

} // namespace

bool namesFlag(const QString& word, QStringView flag)
{
    if (word.size() < flag.size() || (word.size() > flag.size() && word[flag.size()] != '='))
        return false;
    return std::equal(flag.begin(), flag.end(), word.begin(),
                      [](QChar wanted, QChar given) { return given == wanted || (given == '-' && wanted == '_'); });
}

bool hasUserFlag(const Run& run, QStringView flag)
{
    return lastIndexOfFlag(run.launch.args, flag) >= 0;
}

QString userFlagValue(const Run& run, QStringView flag)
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

std::optional<double> userFlagNumber(const Run& run, QStringView flag)
{
    bool isNumber = false;
    const double number = userFlagValue(run, flag).toDouble(&isNumber);
    return isNumber && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<Count> statedSteps(const Run& run)
{
    if (const Count own = userFlagValue(run, u"--max_steps").toLongLong(); own > 0)
        return own;
    return run.workload.steps || run.workload.tokens ? run.totalSteps : std::nullopt;
}

} // namespace headroom
