#pragma once

#include "core/estimate/estimate.h"

#include <QTimer>
#include <QWidget>

namespace headroom {

// A slider whose groove shows the verdict at each notch. It only asks for a notch: the plan then says where it is.
class TintSlider : public QWidget {
    Q_OBJECT

public:
    explicit TintSlider(QWidget* parent = nullptr);

    void setNotches(const QStringList& labels, bool named);
    void setPosition(double position, const QString& valueText);
    void setTints(const std::vector<Verdict>& tints);

    const QStringList& labels() const { return m_labels; }
    const std::vector<Verdict>& tints() const { return m_tints; }
    double position() const { return m_position; }
    bool isDragging() const { return m_dragging; }
    QPointF pointAt(double position) const;
    QSize sizeHint() const override;

Q_SIGNALS:
    void dragStarted();
    void dragEnded();
    void notchChosen(int notch);
    void notchHovered(int notch); // -1 when the pointer leaves, or is on the handle

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    int notchAt(const QPointF& point) const;
    QRectF cellOf(int notch) const;
    void choose(int notch);
    void hover(int notch);
    void speak();

    QStringList m_labels;
    std::vector<Verdict> m_tints;
    QString m_valueText;
    QTimer m_dwell;
    double m_position = 0;
    int m_hovered = -1;
    int m_draggedTo = -1;
    bool m_named = false;
    bool m_dragging = false;
    bool m_previewing = false;
};

} // namespace headroom
