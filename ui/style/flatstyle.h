#pragma once

#include <QProxyStyle>

namespace headroom {

// A button with this property set, like a dialog's default button, is drawn in the accent colour.
inline constexpr const char* primaryProperty = "primary";

// Fusion with flat, rounded controls in the theme's colours. A style sheet would slow every paint.
class FlatStyle : public QProxyStyle {
public:
    FlatStyle();

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override;
    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override;
    void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                            const QWidget* widget) const override;
    QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                           const QWidget* widget) const override;
    QRect subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                         const QWidget* widget) const override;
    int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override;
    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* result) const override;
};

// A rounded box with a sharp one-pixel edge.
void paintRoundedBox(QPainter& painter, const QRectF& area, const QColor& fill, const QColor& edge, double radius = 4);

// Pointing down, or to the right.
void paintChevron(QPainter& painter, const QPointF& centre, const QColor& color, bool down = true);

} // namespace headroom
