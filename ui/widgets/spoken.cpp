#include "ui/widgets/spoken.h"

#include <QAccessibleWidget>
#include <QWidget>

namespace headroom {
namespace {

constexpr const char* spokenRoleProperty = "spokenRole";
constexpr const char* spokenValueProperty = "spokenValue";

class SpokenWidget : public QAccessibleWidget {
public:
    using QAccessibleWidget::QAccessibleWidget;

    QString text(QAccessible::Text kind) const override
    {
        const QString value = widget()->property(spokenValueProperty).toString();
        // The Linux bridge passes on only numeric values, so the description carries the words too.
        if (kind == QAccessible::Description)
            return (value + '\n' + widget()->accessibleDescription()).trimmed();
        return kind == QAccessible::Value ? value : QAccessibleWidget::text(kind);
    }
};

QAccessibleInterface* makeSpokenWidget(const QString& /*className*/, QObject* object)
{
    const QVariant role = object && object->isWidgetType() ? object->property(spokenRoleProperty) : QVariant();
    if (!role.isValid())
        return nullptr;
    return new SpokenWidget(static_cast<QWidget*>(object), static_cast<QAccessible::Role>(role.toInt()));
}

} // namespace

void setSpokenRole(QWidget* widget, QAccessible::Role role)
{
    QAccessible::installFactory(makeSpokenWidget); // once: it ignores a factory that it has
    widget->setProperty(spokenRoleProperty, static_cast<int>(role));
}

void setSpokenValue(QWidget* widget, const QString& value)
{
    if (widget->property(spokenValueProperty) == value)
        return;
    widget->setProperty(spokenValueProperty, value);
    QAccessibleEvent event(widget, QAccessible::DescriptionChanged);
    QAccessible::updateAccessibility(&event);
}

} // namespace headroom
