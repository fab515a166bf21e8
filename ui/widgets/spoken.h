#pragma once

#include <QAccessible>

class QWidget;

namespace headroom {

// For a widget that paints itself: what a screen reader should call it, and read out as its value.
void setSpokenRole(QWidget* widget, QAccessible::Role role);
void setSpokenValue(QWidget* widget, const QString& value);

} // namespace headroom
