#include "ui/widgets/accessibility.h"

#include <QAccessibleWidget>
#include <QWidget>

namespace headroom {
namespace {

constexpr const char* accessibleRoleProperty = "accessibleRole";
constexpr const char* accessibleValueProperty = "accessibleValue";

class AccessibleWidget : public QAccessibleWidget {
public:
    using QAccessibleWidget::QAccessibleWidget;

    QString text(QAccessible::Text kind) const override
    {
        const QString value = widget()->property(accessibleValueProperty).toString();
        // The Linux bridge passes on only numeric values, so the description carries the words too.
        if (kind == QAccessible::Description)
            return (value + '\n' + widget()->accessibleDescription()).trimmed();
        return kind == QAccessible::Value ? value : QAccessibleWidget::text(kind);
    }
};

QAccessibleInterface* makeAccessibleWidget(const QString& /*className*/, QObject* object)
{
    const QVariant role = object && object->isWidgetType() ? object->property(accessibleRoleProperty) : QVariant();
    if (!role.isValid())
        return nullptr;
    return new AccessibleWidget(static_cast<QWidget*>(object), static_cast<QAccessible::Role>(role.toInt()));
}

} // namespace

void setAccessibleRole(QWidget* widget, QAccessible::Role role)
{
    QAccessible::installFactory(makeAccessibleWidget); // repeated calls are ignored
    widget->setProperty(accessibleRoleProperty, static_cast<int>(role));
}

void setAccessibleValue(QWidget* widget, const QString& value)
{
    if (widget->property(accessibleValueProperty) == value)
        return;
    widget->setProperty(accessibleValueProperty, value);
    QAccessibleEvent event(widget, QAccessible::DescriptionChanged);
    QAccessible::updateAccessibility(&event);
}

} // namespace headroom
