#pragma once

#include "core/plan/settings.h"

// A setting's value as it stands in a box.
namespace headroom {

// Empty for a value that is not set.
QString settingText(const Setting& setting, const SettingValue& value);

// Takes back what settingText() gives, and "4k" or "64 GB". An empty text unsets. The error does not name the key.
Result<void> assignTyped(Plan& plan, const Setting& setting, const QString& text);

// The error as a sentence, for a place where its key is plain to see.
QString reasonOf(const Error& error);

// The setting's label, or the key itself where it has none.
QString labelOfKey(const QString& key);

} // namespace headroom
