#pragma once

#include "core/plan/settings.h"

#include <algorithm>

// Makes a row of the settings table from a field. The field's type gives the setting's type and choices.
namespace headroom {

// Reaches the same field in a Plan and in a Run.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name cannot stand in parentheses
#define HEADROOM_FIELD(member) [](auto& plan) -> auto& { return plan.member; }

struct Allowed {
    double least = 0;
    double most = 0;
    std::size_t choices = 0; // only the first so many of the enumeration; 0: all
};

template <class T>
SettingValue toSettingValue(const T& field)
{
    if constexpr (std::is_enum_v<T>)
        return static_cast<Count>(field);
    else if constexpr (std::is_same_v<T, Bytes>)
        return field / GiB;
    else if constexpr (std::is_same_v<T, JsonObject>)
        return field.isEmpty() ? SettingValue() : field;
    else
        return field;
}

template <class T>
SettingValue toSettingValue(const std::optional<T>& field)
{
    return field ? toSettingValue(*field) : SettingValue();
}

template <class T>
void assignField(std::optional<T>& field, const SettingValue& value)
{
    if (!isSet(value))
        field.reset();
    else if constexpr (std::is_enum_v<T>)
        field = static_cast<T>(std::get<Count>(value));
    else if constexpr (std::is_same_v<T, Bytes>)
        field = GiB * std::get<double>(value);
    else
        field = std::get<T>(value);
}

inline void assignField(JsonObject& field, const SettingValue& value)
{
    field = std::holds_alternative<JsonObject>(value) ? std::get<JsonObject>(value) : JsonObject();
}

template <class T>
constexpr SettingType settingTypeOf()
{
    if constexpr (std::is_enum_v<T>)
        return SettingType::Choice;
    else if constexpr (std::is_same_v<T, bool>)
        return SettingType::Flag;
    else if constexpr (std::is_same_v<T, Count>)
        return SettingType::Integer;
    else if constexpr (std::is_same_v<T, QString>)
        return SettingType::Text;
    else if constexpr (std::is_same_v<T, QStringList>)
        return SettingType::TextList;
    else if constexpr (std::is_same_v<T, Version>)
        return SettingType::Version;
    else
        return SettingType::Number;
}

template <class Reach>
constexpr Setting row(std::string_view path, Reach /*reach*/, Allowed allowed, const char* label, const char* help,
                      Condition applies = {})
{
    Setting setting{path, SettingType::Object, allowed.least, allowed.most, {}, label, help, applies};
    setting.stated = [](const Plan& plan) { return toSettingValue(Reach{}(plan)); };
    setting.effective = [](const Run& run) { return toSettingValue(Reach{}(run)); };
    setting.assign = [](Plan& plan, const SettingValue& value) { assignField(Reach{}(plan), value); };

    using Member = std::remove_reference_t<std::invoke_result_t<Reach, Plan&>>;
    if constexpr (!std::is_same_v<Member, JsonObject>) {
        using T = typename Member::value_type;
        setting.type = settingTypeOf<T>();
        if constexpr (std::is_enum_v<T>)
            setting.choices = {choiceNames<T>.data(), allowed.choices > 0 ? allowed.choices : choiceNames<T>.size()};
    }
    return setting;
}

} // namespace headroom
