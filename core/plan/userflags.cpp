#include "core/plan/userflags.h"

namespace headroom {
qsizetype lastIndexOfFlag(const QStringList& words, QStringView flag)
{
    for (qsizetype index = words.size() - 1; index >= 0; --index) {
        if (namesFlag(words[index], flag))
            return index;
    }
    return -1;
}

bool namesFlag(const QString& word, QStringView flag)
{
    if (word.size() < flag.size() || (word.size() > flag.size() && word[flag.size()] != '='))
        return false;
    return std::equal(flag.begin(), flag.end(), word.begin(),
                      [](QChar wanted, QChar given) { return given == wanted || (given == '-' && wanted == '_'); });
}

QString flagValue(const QStringList& words, QStringView flag)
{
    const qsizetype index = lastIndexOfFlag(words, flag);
    if (index < 0)
        return {};
    if (words[index].contains('='))
        return words[index].section('=', 1);
    const QString next = words.value(index + 1);
    return next.startsWith(u"--") ? QString() : next;
}

std::optional<double> flagNumber(const QStringList& words, QStringView flag)
{

    bool isNumber = false;
    const double number = flagValue(words, flag).toDouble(&isNumber);
    return isNumber && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<Count> statedSteps(const Run& run)
{
    if (const Count own = hasUserFlag(run, u"--max_steps") ? userFlagValue(run, u"--max_steps").toLongLong() : 0;
        own > 0)
        return own;
    return run.workload.steps || run.workload.tokens ? run.totalSteps : std::nullopt;
}

} // namespace headroom
