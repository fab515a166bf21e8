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

    // The first of several words: in a paste, prose may follow a flag's value.
    const Json& scalar() const { return value.is_array() && !value.empty() ? value.front() : value; }
    QString word() const { return asWord(scalar()); }
    // A bare flag is on, also where a sentence goes on after it.
    bool isOn() const { return asFlag(scalar()) != false && word() != "none" && !word().isEmpty(); }
    QStringList list() const;
    // Also where it is written as text; null for anything else, such as a file's name.
    Json object() const;
    // Null is a value that could not be read, and gets a finding.
    void set(std::string_view path, const Json& read) const;
};

struct OptionRule {
    const char* names; // with spaces between
    const char* path; // null where `apply` finds its own
    void (*apply)(const GivenOption&, const char* path); // null: another rule, or a default, looks the option up
};

// In the order of applying: of two equally trusted options, the later rule wins.
std::span<const OptionRule> optionRules();

} // namespace headroom
