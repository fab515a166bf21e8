#pragma once

#include "core/plan/choices.h"

namespace headroom {

enum class Appearance { System, Light, Dark };

template <>
inline constexpr std::array choiceNames<Appearance>{"system", "light", "dark"};

std::optional<Appearance> appearanceNamed(const QString& name);

// Gives the application Headroom's style, and the palette of one of the two themes.
void applyAppearance(Appearance appearance);

} // namespace headroom
