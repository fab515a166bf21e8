#pragma once

#include "core/base/suggest.h"
#include <array>

namespace headroom {

// An enumeration's names in files and on command lines, in the order of its values.
template <class Choice>
inline constexpr std::nullptr_t choiceNames{};

template <class Choice>
constexpr const char* nameOf(Choice choice)
{
    return choiceNames<Choice>.at(static_cast<std::size_t>(choice));
}

template <class Choice>
Result<Choice> choiceNamed(const QString& word)
{
    const QStringList names(choiceNames<Choice>.begin(), choiceNames<Choice>.end());
    if (!names.contains(word))
        return fail(notOneOf(word, names));
    return static_cast<Choice>(names.indexOf(word));
}

} // namespace headroom
