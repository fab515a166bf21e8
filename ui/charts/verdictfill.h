#pragma once

#include "ui/style/theme.h"

class QPainter;
class QRectF;

namespace headroom {

// Fills an area so that its verdict shows without colour too: stripes where it fails, dots where it is tight.
void fillWithVerdict(QPainter& painter, const QRectF& area, Verdict verdict, const QColor& fill, const QColor& ink);

} // namespace headroom
