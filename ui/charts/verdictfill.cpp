#include "ui/charts/verdictfill.h"

#include <QPainter>

namespace headroom {

void fillWithVerdict(QPainter& painter, const QRectF& area, Verdict verdict, const QColor& fill, const QColor& ink)
{
    constexpr double pitch = 6;
    painter.fillRect(area, fill);
    if (verdict != Verdict::Fails && verdict != Verdict::Tight)
        return;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setClipRect(area, Qt::IntersectClip);
    painter.setOpacity(verdict == Verdict::Fails ? 0.55 : 1);
    painter.setPen(QPen(ink, 1));
    // On one grid, so that the pattern runs on from one area into the next.
    const int first = static_cast<int>((area.left() - area.height()) / pitch) - 1;
    for (int step = first; step * pitch < area.right(); ++step) {
        const double x = step * pitch;
        if (verdict == Verdict::Fails)
            painter.drawLine(QLineF(x, area.bottom(), x + area.height(), area.top()));
        else
            painter.fillRect(QRectF(x, area.center().y() - 1, 2, 2), ink);
    }
    painter.restore();
}

} // namespace headroom
