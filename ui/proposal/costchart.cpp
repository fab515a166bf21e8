#include "core/base/format.h"
#include "core/base/tr.h"
#include "ui/proposal/paper.h"
#include "ui/style/theme.h"

#include <QPainter>

namespace headroom {
namespace {

constexpr double chartHeight = 2350;
constexpr double badgeRadius = 62;

// A logarithmic axis.
struct LogAxis {
    double least = std::numeric_limits<double>::max();
    double most = 0;

    static double power(double value) { return std::log10(std::clamp(value, 0.01, 1e15)); }
    void include(double value)
    {
        least = std::min(least, value);
        most = std::max(most, value);
    }
    double decades() const { return power(most) - power(least); }
    double share(double value) const
    {
        const double margin = std::max(0.15, decades() * 0.07);
        return (power(value) - power(least) + margin) / (decades() + 2 * margin);
    }
    std::vector<double> ticks() const
    {
        std::vector<double> values;
        const int stride = 1 + static_cast<int>(decades() / 7);
        for (int exponent = -2; exponent <= 15; exponent += stride) {
            for (const double digit : {1.0, 2.0, 5.0}) {
                const double value = digit * std::pow(10.0, exponent);
                if ((digit == 1 || decades() < 2.2) && share(value) >= 0 && share(value) <= 1)
                    values.push_back(value);
            }
        }
        return values;
    }
};

QString tickText(double value)
{
    return value >= 1e7 ? formatNumber(value / 1e6, 0) + " M"
                        : formatNumber(value,
                                       value < 0.1     ? 2
                                           : value < 1 ? 1
                                                       : 0);
}

class ChartPainter {
public:
    ChartPainter(QPainter& painter, const block::Chart& chart, double width)
        : m_painter(painter)
        , m_chart(chart)
        , m_plot(480, 170, width - 490, chartHeight - 470)
    {
        for (const auto& point : chart.points) {
            m_time.include(point.hours);
            m_cost.include(point.cost);
        }
        if (chart.deadlineHours)
            m_time.include(*chart.deadlineHours);
        if (chart.budget)
            m_cost.include(*chart.budget);
    }

    void paint()
    {
        m_painter.setFont(paperFont(7.5));
        paintAxes();
        for (const auto& point : m_chart.points) {
            m_painter.setPen(QPen(m_theme.muted, 5));
            m_painter.setBrush(point.qualifies ? m_theme.overhead : m_theme.page);
            m_painter.drawEllipse(placeOf(point), 19, 19);
        }
        paintLimits();
        for (const auto& point : m_chart.points) {
            if (!point.mark.isEmpty())
                paintBadge(point);
        }
    }

private:
    double xOf(double hours) const { return m_plot.left() + m_plot.width() * m_time.share(hours); }
    double yOf(double cost) const { return m_plot.bottom() - m_plot.height() * m_cost.share(cost); }
    QPointF placeOf(const block::Chart::Point& point) const { return {xOf(point.hours), yOf(point.cost)}; }

    void write(const QRectF& area, int alignment, const QString& text, const QColor& color)
    {
        m_painter.setPen(color);
        m_painter.drawText(area, alignment | Qt::TextDontClip, text);
    }

    void paintAxes()
    {
        for (const double hours : m_time.ticks()) {
            const double x = xOf(hours);
            m_painter.fillRect(QRectF(x, m_plot.top(), 4, m_plot.height()), m_theme.track);
            write({x - 300, m_plot.bottom() + 30, 600, 110}, Qt::AlignHCenter, tickText(hours), m_theme.muted);
        }
        for (const double cost : m_cost.ticks()) {
            const double y = yOf(cost);
            m_painter.fillRect(QRectF(m_plot.left(), y, m_plot.width(), 4), m_theme.track);
            write({0, y - 60, m_plot.left() - 40, 120}, Qt::AlignRight | Qt::AlignVCenter, tickText(cost),
                  m_theme.muted);
        }
        m_painter.setPen(QPen(m_theme.muted, 6));
        m_painter.drawPolyline(QPolygonF({m_plot.topLeft(), m_plot.bottomLeft(), m_plot.bottomRight()}));
        write({0, 0, m_plot.width(), 120}, Qt::AlignLeft, m_chart.costAxis, m_theme.text);
        write({m_plot.left(), m_plot.bottom() + 170, m_plot.width(), 120}, Qt::AlignHCenter, m_chart.timeAxis,
              m_theme.text);
    }

    void paintLimits()
    {
        const QColor color = m_theme.verdicts[Verdict::Fails].strong;
        const QPen dashes(color, 7, Qt::DashLine);
        if (m_chart.deadlineHours) {
            const double x = xOf(*m_chart.deadlineHours);
            m_painter.setPen(dashes);
            m_painter.drawLine(QLineF(x, m_plot.top(), x, m_plot.bottom()));
            const bool toLeft = x > m_plot.center().x();
            write({toLeft ? x - 1030 : x + 30, m_plot.top(), 1000, 110}, toLeft ? Qt::AlignRight : Qt::AlignLeft,
                  Tr::tr("Deadline"), color);
        }
        if (m_chart.budget) {
            const double y = yOf(*m_chart.budget);
            m_painter.setPen(dashes);
            m_painter.drawLine(QLineF(m_plot.left(), y, m_plot.right(), y));
            write({m_plot.left(), y - 110, m_plot.width(), 110}, Qt::AlignRight, Tr::tr("Budget"), color);
        }
    }

    // On its point or, where another badge is there, beside it on a short line.
    void paintBadge(const block::Chart::Point& point)
    {
        const QPointF origin = placeOf(point);
        QPointF centre = origin;
        const auto isTaken = [&](QPointF place) {
            return !m_plot.adjusted(badgeRadius, 0, -badgeRadius, -badgeRadius).contains(place)
                || std::ranges::any_of(m_badges,
                                       [&](QPointF b) { return QLineF(b, place).length() < badgeRadius * 2.1; });
        };
        for (int turn = 0; turn < 24 && isTaken(centre); ++turn)
            centre = origin + QLineF::fromPolar(badgeRadius * (2.6 + turn * 0.1), 180 + 45 * turn).p2();
        m_painter.setPen(QPen(m_theme.text, 7));
        if (centre != origin) {
            QLineF leader(centre, origin);
            const bool covered =
                std::ranges::any_of(m_badges, [&](QPointF b) { return QLineF(b, origin).length() < badgeRadius; });
            leader.setLength(leader.length() - (covered ? badgeRadius : 0));
            m_painter.drawLine(leader);
        }
        const bool stressed = m_badges.empty() && point.qualifies;
        m_badges.push_back(centre);
        m_painter.setBrush(stressed ? m_theme.text : m_theme.page);
        m_painter.drawEllipse(centre, badgeRadius, badgeRadius);
        m_painter.setFont(paperFont(7.5, QFont::Bold));
        write({centre - QPointF(100, 100), QSizeF(200, 200)}, Qt::AlignCenter, point.mark,
              stressed ? m_theme.page : m_theme.text);
    }

    QPainter& m_painter;
    const block::Chart& m_chart;
    QRectF m_plot;
    LogAxis m_time;
    LogAxis m_cost;
    std::vector<QPointF> m_badges;
    const Theme& m_theme = lightTheme();
};

} // namespace

PageBlock chartBlock(const block::Chart& chart, double width)
{
    return {60, chartHeight, [=](QPainter& painter) { ChartPainter(painter, chart, width).paint(); }};
}

} // namespace headroom
