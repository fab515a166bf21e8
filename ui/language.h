#pragma once

#include "core/base/result.h"

#include <span>

namespace headroom {

struct Language {
    const char* code;
    const char* name; // in itself
};

std::span<const Language> languages();

// The first of the system's languages that Headroom speaks, else English.
QString systemLanguage();

// Installs Headroom's catalog and Qt's own. "zh", "zh-Hans" and "zh_CN.UTF-8" all mean zh_CN.
Result<void> installLanguage(const QString& code);

} // namespace headroom
