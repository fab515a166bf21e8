#pragma once

#include "core/recipes/tooltable.h"

// Between an option's value and the plan's, in both directions.
namespace headroom {

// These accept any usual spelling (8, "8", 8.0; true, "True", "yes", 1), and return null for anything else.
Json asNumber(const Json& value);
Json asFlag(const Json& value);
// The value in lower case, without "torch.". Empty if it is not a scalar.
QString asWord(const Json& value);
QString asText(const Json& value);
// The words of a list, or of a text such as "q_proj,v_proj".
QStringList asWords(const Json& value);
// The value, or the first word of several: in a paste, prose may follow a flag's value.
Json asScalar(const Json& value);
// A flag without a value counts as on, even if prose follows it.
bool isOn(const Json& value);

// What a value of the option means. Null if the table does not have it.
const OptionValue* meaningOf(const ToolOption& option, const Json& value);

// A new value for an option. Null removes the option, and a name that ends in "[]" adds an item to a list.
struct OptionEdit {
    QString name;
    Json value;

    bool operator==(const OptionEdit&) const = default;
};
using OptionEdits = std::vector<OptionEdit>;

// Whether the option's value says something about `key` that the run does not do.
bool contradicts(const ToolOption& option, const Json& given, const Setting& key, const Run& run);

// How an option that a recipe has must change, to say what the run does about `key`. Empty if it says so already.
OptionEdits revisedOption(const ToolTable& table, const ToolOption& option, const Json& given, const Setting& key,
                          const Run& run);

// The ways in which the tool can be told what the run does about `key`, best first.
std::vector<OptionEdits> optionsFor(const ToolTable& table, const Setting& key, const Run& run);

} // namespace headroom
