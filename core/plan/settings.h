#pragma once

#include "core/plan/plan.h"
#include "core/plan/run.h"

#include <string_view>

namespace headroom {

enum class SettingType { Flag, Integer, Number, Choice, Text, TextList, Version, Object };

// When a setting has an effect.
struct Condition {
    bool (*holds)(const Run&) = nullptr;
    const char* reason = nullptr; // a whole sentence, for Tr::tr
};

// A field's content. A choice is its index, and a size is in GiB.
using SettingValue = std::variant<std::monostate, bool, Count, double, QString, QStringList, Version, JsonObject>;

inline bool isSet(const SettingValue& value)
{
    return !std::holds_alternative<std::monostate>(value);
}

// One plan key. Every key but `model` has a row.
struct Setting {
    std::string_view path;
    SettingType type = SettingType::Flag;
    double least = 0;
    double most = 0;
    std::span<const char* const> choices;
    const char* label = nullptr; // for Tr::tr
    const char* help = nullptr;
    Condition applies;

    SettingValue (*stated)(const Plan&) = nullptr;
    SettingValue (*effective)(const Run&) = nullptr;
    void (*assign)(Plan&, const SettingValue&) = nullptr; // unchecked: setValue() checks

    QString key() const { return QString::fromLatin1(path.data(), std::ssize(path)); }
    bool appliesTo(const Run& run) const { return !applies.holds || applies.holds(run); }
};

// In the order of the file and of the manual.
std::span<const Setting> settings();
const Setting* findSetting(std::string_view path);

} // namespace headroom
