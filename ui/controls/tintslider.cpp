#include "ui/controls/tintslider.h"

#include "core/estimate/wording.h"
#include "ui/style/theme.h"
#include "ui/widgets/accessibility.h"

#include <QMouseEvent>
#include <QPainter>

namespace headroom {
namespace {

constexpr double handleRadius = 7.5;
constexpr double grooveHeight = 8;
constexpr int grooveBand = 22;
// Long enough that crossing a slider on the way to something else previews nothing.
constexpr int dwellMs = 180;

// The verdict shows without colour too: stripes where it fails, dots where it is tight.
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

} // namespace

TintSlider::TintSlider(QWidget* parent)
    : QWidget(parent)
{
    setAccessibleRole(this, QAccessible::Slider);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setCursor(Qt::PointingHandCursor);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    m_dwell.setSingleShot(true);
    m_dwell.setInterval(dwellMs);
    connect(&m_dwell, &QTimer::timeout, this, [this] {
        m_previewing = true;
        Q_EMIT notchHovered(m_hovered);
    });
}

void TintSlider::setNotches(const QStringList& labels, bool named)
{
    if (labels == m_labels)
        return;
    hover(-1);
    m_labels = labels;
    m_named = named;
    m_tints.resize(labels.size(), Verdict::Unknown);
    updateGeometry();
    update();
}

void TintSlider::setPosition(double position, const QString& valueText)
{
    if (position == m_position && valueText == m_valueText)
        return;
    m_position = position;
    m_valueText = valueText;
    speak();
    update();
}

void TintSlider::setTints(const std::vector<Verdict>& tints)
{
    if (tints == m_tints || std::ssize(tints) != m_labels.size())
        return;
    m_tints = tints;
    speak();
    update();
}

// "4. Fits: 1 – 4. Fails: 6 – 64"
void TintSlider::speak()
{
    QStringList pieces{m_valueText};
    for (qsizetype first = 0, last = 0; first < m_labels.size(); first = ++last) {
        while (last + 1 < m_labels.size() && m_tints[last + 1] == m_tints[first])
            ++last;
        pieces << label(m_tints[first]) + ": " + m_labels[first] + (last > first ? " – " + m_labels[last] : "");
    }
    setAccessibleValue(this, pieces.join(". "));
}

QSize TintSlider::sizeHint() const
{
    return {200, grooveBand + (m_named ? fontMetrics().height() - 2 : 0)};
}

QPointF TintSlider::pointAt(double position) const
{
    const double x = (position + 0.5) * width() / static_cast<double>(std::max<qsizetype>(1, m_labels.size()));
    return {std::max(handleRadius + 1, std::min(x, width() - handleRadius - 1)), grooveBand / 2.0};
}

QRectF TintSlider::cellOf(int notch) const
{
    const double step = width() / static_cast<double>(m_labels.size());
    return {QPointF(std::round(notch * step), (grooveBand - grooveHeight) / 2),
            QPointF(std::round((notch + 1) * step), (grooveBand + grooveHeight) / 2)};
}

int TintSlider::notchAt(const QPointF& point) const
{
    const int count = static_cast<int>(m_labels.size());
    return std::clamp(static_cast<int>(point.x() * count / width()), 0, count - 1);
}

void TintSlider::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& colors = theme();
    QPainter painter(this);
    painter.setFont(scaledFont(font(), 0.85));
    for (int notch = 0; notch < m_labels.size(); ++notch) {
        const QRectF cell = cellOf(notch);
        const bool last = notch + 1 == m_labels.size();
        fillWithVerdict(painter, cell.adjusted(0, 0, m_named && !last ? -2 : 0, 0), m_tints[notch],
                        colors.verdicts[m_tints[notch]].tint, colors.panel);
        if (m_named) {
            painter.setPen(notch == m_position ? colors.text : colors.muted);
            painter.drawText(QRectF(cell.left(), grooveBand - 2, cell.width(), height() - grooveBand + 2),
                             Qt::AlignCenter | Qt::TextDontClip, m_labels[notch]);
        }
    }
    painter.setRenderHint(QPainter::Antialiasing);
    if (m_hovered >= 0) {
        painter.setPen(QPen(colors.muted, 1.5));
        painter.drawEllipse(pointAt(m_hovered), handleRadius - 1, handleRadius - 1);
    }
    painter.setPen(QPen(colors.accent, 2));
    painter.setBrush(colors.field);
    painter.drawEllipse(pointAt(m_position), handleRadius, handleRadius);
    if (hasFocus()) {
        painter.setBrush(colors.accent);
        painter.drawEllipse(pointAt(m_position), 3, 3);
    }
}

void TintSlider::mousePressEvent(QMouseEvent* event)
{
    if (event->button() != Qt::LeftButton)
        return;
    hover(-1);
    m_dragging = true;
    m_draggedTo = -1;
    Q_EMIT dragStarted();
    // Taking hold of the handle keeps a typed value that lies between two notches.
    if (std::abs(event->position().x() - pointAt(m_position).x()) > handleRadius)
        choose(notchAt(event->position()));
}

void TintSlider::mouseMoveEvent(QMouseEvent* event)
{
    const int notch = notchAt(event->position());
    if (!m_dragging)
        hover(notch == m_position ? -1 : notch);
    else if (notch != m_draggedTo)
        choose(notch);
}

void TintSlider::mouseReleaseEvent(QMouseEvent* event)
{
    if (event->button() == Qt::LeftButton && std::exchange(m_dragging, false))
        Q_EMIT dragEnded();
}

void TintSlider::leaveEvent(QEvent* /*event*/)
{
    hover(-1);
}

void TintSlider::keyPressEvent(QKeyEvent* event)
{
    const int last = static_cast<int>(m_labels.size()) - 1;
    int notch = 0;
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Down: notch = static_cast<int>(std::ceil(m_position)) - 1; break;
    case Qt::Key_Right:
    case Qt::Key_Up: notch = static_cast<int>(std::floor(m_position)) + 1; break;
    case Qt::Key_Home: break;
    case Qt::Key_End: notch = last; break;
    default: QWidget::keyPressEvent(event); return;
    }
    hover(-1);
    if (notch >= 0 && notch <= last)
        choose(notch);
}

void TintSlider::choose(int notch)
{
    m_draggedTo = notch;
    Q_EMIT notchChosen(notch);
}

void TintSlider::hover(int notch)
{
    if (std::exchange(m_hovered, notch) == notch)
        return;
    update();
    m_dwell.stop();
    if (m_previewing)
        Q_EMIT notchHovered(notch);
    else if (notch >= 0)
        m_dwell.start();
    m_previewing = m_previewing && notch >= 0;
}

} // namespace headroom
