#pragma once

#include "core/import/facts.h"

#include <span>

namespace headroom {

// One of a trainer's options, as it was given.
struct GivenOption {
    QString name;
    const Json& value;
    Precedence precedence;
    Facts& facts;

    // The value, or the first word of several: in a paste, prose may follow a flag's value.
    const Json& scalar() const { return value.is_array() && !value.empty() ? value.front() : value; }
    QString word() const { return asWord(scalar()); }
    // A flag without a value counts as on, even if prose follows it.
    bool isOn() const { return asFlag(scalar()) != false && word() != "none" && !word().isEmpty(); }
    QStringList list() const;
    // The value as an object, parsed from text if needed. Null for anything else, such as a file's name.
    Json object() const;
    // Sets a plan key. A null `read` means the value was unreadable; from a config or a flag, that adds a finding.
    void set(std::string_view path, const Json& read) const;
};

struct OptionRule {
    const char* names; // separated by spaces
    const char* path; // the plan key, or another argument for `apply`; null if it needs none
    void (*apply)(const GivenOption&, const char* path); // null if other code reads the option
};

// The rules in the order they are applied. Between options of equal precedence, the later rule wins.
std::span<const OptionRule> optionRules();

} // namespace headroom
