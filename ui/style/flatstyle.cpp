#include "ui/style/flatstyle.h"

#include "ui/style/theme.h"

#include <QPainter>
#include <QPushButton>
#include <QStyleOption>

namespace headroom {
namespace {

constexpr int hairlineHandle = 5; // Qt widens a one-pixel handle to this, for the pointer

bool isPrimaryButton(const QStyleOption* option, const QWidget* widget)
{
    const auto* button = qobject_cast<const QPushButton*>(widget);
    return button && option->state.testFlag(QStyle::State_Enabled)
        && (button->property(primaryProperty).toBool() || button->isDefault());
}

bool hasKeyboardFocus(const QStyleOption* option)
{
    return option->state.testFlags(QStyle::State_HasFocus | QStyle::State_KeyboardFocusChange);
}

void paintButtonFace(QPainter& painter, const QStyleOption* option, bool primary)
{
    const Theme& colors = theme();
    const bool enabled = option->state.testFlag(QStyle::State_Enabled);
    QColor fill = primary ? colors.accent : enabled ? colors.field : colors.panel;
    if (option->state.testAnyFlags(QStyle::State_Sunken | QStyle::State_On))
        fill = colors.dark ? fill.lighter(140) : fill.darker(110);
    else if (enabled && option->state.testFlag(QStyle::State_MouseOver))
        fill = colors.dark ? fill.lighter(118) : fill.darker(104);
    paintRoundedBox(painter, option->rect, fill, primary ? fill : colors.border);
    if (hasKeyboardFocus(option)) {
        paintRoundedBox(painter, option->rect, Qt::transparent, colors.accent);
        paintRoundedBox(painter, option->rect.adjusted(1, 1, -1, -1), Qt::transparent,
                        primary ? colors.onAccent : colors.accent, 3);
    }
}

void paintCheckMark(QPainter& painter, const QStyleOption* option)
{
    const Theme& colors = theme();
    const bool on = option->state.testFlag(QStyle::State_On);
    const QColor ink = option->state.testFlag(QStyle::State_Enabled) ? colors.accent : colors.border;
    paintRoundedBox(painter, option->rect, on ? ink : colors.field, on || ink == colors.border ? ink : colors.muted, 3);
    if (!on)
        return;
    const QRectF box = option->rect;
    const auto at = [&](double x, double y) { return box.topLeft() + QPointF(x * box.width(), y * box.height()); };
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colors.onAccent, 1.8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(QPolygonF({at(0.26, 0.52), at(0.44, 0.7), at(0.75, 0.32)}));
    painter.restore();
}

} // namespace

void paintRoundedBox(QPainter& painter, const QRectF& area, const QColor& fill, const QColor& edge, double radius)
{
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(edge);
    painter.setBrush(fill);
    painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
    painter.restore();
}

void paintChevron(QPainter& painter, const QPointF& centre, const QColor& color, bool down)
{
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(centre);
    painter.rotate(down ? 0 : -90);
    painter.setPen(QPen(color, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(QPolygonF({{-3.5, -1.5}, {0, 2}, {3.5, -1.5}}));
    painter.restore();
}

FlatStyle::FlatStyle()
    : QProxyStyle("Fusion")
{
}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const
{
    const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
    const Theme& colors = theme();
    if (element == PE_PanelButtonCommand) {
        paintButtonFace(*painter, option, isPrimaryButton(option, widget));
    } else if (element == PE_PanelLineEdit && frame && frame->lineWidth > 0) {
        paintRoundedBox(*painter, option->rect, option->state.testFlag(State_Enabled) ? colors.field : colors.panel,
                        option->state.testFlag(State_HasFocus) ? colors.accent : colors.border);
    } else if (element == PE_IndicatorCheckBox) {
        paintCheckMark(*painter, option);
    } else if (element == PE_FrameTabBarBase) {
        const QRect area = option->rect;
        painter->fillRect(area.left(), area.bottom(), area.width(), 1, colors.border);
    } else if (element == PE_FrameTabWidget) {
        painter->fillRect(option->rect.adjusted(0, 1, 0, 2 - option->rect.height()), colors.border);
    } else if (element != PE_FrameFocusRect || !qobject_cast<const QPushButton*>(widget)) {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const
{
    const Theme& colors = theme();
    const QRect area = option->rect;
    const bool selected = option->state.testFlag(State_Selected);
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
    const auto* tab = qstyleoption_cast<const QStyleOptionTab*>(option);
    if (element == CE_PushButtonLabel && button && isPrimaryButton(option, widget)) {
        QStyleOptionButton label = *button;
        label.palette.setColor(QPalette::ButtonText, colors.onAccent);
        QProxyStyle::drawControl(element, &label, painter, widget);
    } else if (element == CE_TabBarTab && tab) {
        if (selected)
            painter->fillRect(area.left() + 4, area.bottom() - 1, area.width() - 8, 2, colors.accent);
        if (hasKeyboardFocus(option))
            paintRoundedBox(*painter, area.adjusted(1, 2, -1, -4), Qt::transparent, colors.accent);
        painter->save();
        painter->setPen(selected                                      ? colors.accent
                            : option->state.testFlag(State_MouseOver) ? colors.text
                                                                      : colors.muted);
        painter->drawText(area, Qt::AlignCenter | Qt::TextHideMnemonic, tab->text);
        painter->restore();
    } else if (element == CE_HeaderSection || element == CE_HeaderEmptyArea) {
        painter->fillRect(area, colors.panel);
        painter->fillRect(area.left(), area.bottom(), area.width(), 1, colors.border);
    } else if (element == CE_Splitter) {
        if (std::min(area.width(), area.height()) <= hairlineHandle) // a wider one is a gap
            painter->fillRect(area, colors.border);
    } else if (element == CE_ToolBar) {
        painter->fillRect(area.left(), area.bottom(), area.width(), 1, colors.border);
    } else {
        QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                                   const QWidget* widget) const
{
    const Theme& colors = theme();
    const auto* combo = qstyleoption_cast<const QStyleOptionComboBox*>(option);
    if (control == CC_ComboBox && combo && !combo->editable) {
        paintButtonFace(*painter, option, false);
        paintChevron(*painter, QPointF(option->rect.right() - 11, QRectF(option->rect).center().y()), colors.muted);
    } else if (control == CC_ScrollBar) {
        painter->fillRect(option->rect, widget ? option->palette.color(widget->backgroundRole()) : colors.panel);
        const QColor ink = option->state.testFlag(State_MouseOver) ? colors.muted : colors.overhead;
        if (const auto* bar = qstyleoption_cast<const QStyleOptionSlider*>(option); bar && bar->maximum > bar->minimum)
            paintRoundedBox(*painter,
                            subControlRect(control, option, SC_ScrollBarSlider, widget).adjusted(3, 3, -3, -3), ink,
                            ink, 2.5);
    } else {
        QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                                  const QWidget* widget) const
{
    const int line = option ? option->fontMetrics.height() : 0;
    const QSize usual = QProxyStyle::sizeFromContents(type, option, size, widget);
    if (type == CT_PushButton)
        return {size.width() + 26, std::max(size.height(), line) + 13};
    if (type == CT_HeaderSection)
        return usual + QSize(line, 6);
    if (type == CT_ComboBox || type == CT_LineEdit)
        return {usual.width() + 6, line + 10};
    if (const auto* tab = qstyleoption_cast<const QStyleOptionTab*>(option); tab && type == CT_TabBarTab)
        return {option->fontMetrics.horizontalAdvance(tab->text) + 11, line + 16};
    return usual;
}

QRect FlatStyle::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                                const QWidget* widget) const
{
    const QRect usual = QProxyStyle::subControlRect(control, option, part, widget);
    return control == CC_ComboBox && part == SC_ComboBoxEditField ? usual.adjusted(4, 0, 0, 0) : usual;
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const
{
    switch (metric) {
    case PM_ScrollBarExtent: return 12;
    case PM_IndicatorWidth:
    case PM_IndicatorHeight: return 16;
    case PM_TabBarTabHSpace:
    case PM_TabBarTabOverlap: return 0;
    default: return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* result) const
{
    switch (hint) {
    case SH_DialogButtonBox_ButtonsHaveIcons:
    case SH_EtchDisabledText:
    case SH_ComboBox_Popup:
    case SH_ComboBox_AllowWheelScrolling: // the wheel scrolls the panel, and changes no setting on its way
        return 0;
    default: return QProxyStyle::styleHint(hint, option, widget, result);
    }
}

} // namespace headroom
