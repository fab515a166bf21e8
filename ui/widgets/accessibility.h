#pragma once

#include <QAccessible>

class QWidget;

namespace headroom {

// For a widget that paints itself: what a screen reader should call it, and read out as its value.
void setAccessibleRole(QWidget* widget, QAccessible::Role role);
void setAccessibleValue(QWidget* widget, const QString& value);

} // namespace headroom
