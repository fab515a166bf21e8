#pragma once

#include <QString>

#include <array>

namespace headroom {

// All text is for Tr::tr.
struct Remedy {
    const char* title = nullptr;
    const char* command = nullptr;
    const char* changes = nullptr; // "key.path=value ..."; the changed plan is checked with an estimate
    bool savesActivations = false; // if so, it cannot help a run that fails outside the forward and backward passes
};

// What to say about a cause, or about one signature of it.
struct Advice {
    const char* id; // a cause's name, or a signature's "advice"
    const char* explanation;
    const char* question; // asked if the cause is only likely
    std::array<Remedy, 4> remedies;
};

const Advice* findAdvice(const QString& id);

} // namespace headroom
