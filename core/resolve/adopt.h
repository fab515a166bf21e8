#pragma once

#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/plan/settingvalue.h"

namespace headroom {

// Lets a key of strategy.deepspeed or strategy.fsdp stand in for the plan key that says the same.
// Null and "auto" say nothing. Where the plan says otherwise, that is an error which names both keys.
inline Result<void> adopt(Plan& plan, std::string_view path, const Json& value, const char* holder, const char* key)
{
    if (value.is_null() || (value.is_string() && value.get_ref<const std::string&>() == "auto"))
        return {};
    const Setting& setting = *findSetting(path);
    const auto source = [&] { return QStringLiteral("strategy.%1.%2").arg(holder, key); };
    const auto checked = checkedValue(setting, value);
    if (!checked)
        return failAt(source(), checked.error().message.section(": ", 1));
    if (const SettingValue stated = setting.stated(plan); isSet(stated) && stated != *checked)
        return failAt(source(),
                      Tr::tr("it contradicts %1, which is %2. Keep one of the two.")
                          .arg(setting.key(), describe(toJson(setting, stated))));
    setting.assign(plan, *checked);
    return {};
}

} // namespace headroom
