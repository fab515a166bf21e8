#pragma once

#include "ui/charts/chartview.h"
#include "ui/charts/memorybar.h"

namespace headroom {

// One pool's peak in each phase of the run: the pool that runs out, or else the GPU.
class TimelineView : public ChartView {
    Q_OBJECT

public:
    TimelineView();

    void display(const Estimate& estimate, std::optional<Phase> selected);
    std::vector<Spot> spots() const override;

Q_SIGNALS:
    void phaseChosen(std::optional<headroom::Phase> phase); // none: the chosen one was clicked again

protected:
    void paintChart(QPainter& painter) const override;
    void activate(std::size_t spot) override;

private:
    QRectF columnOf(std::size_t index) const;
    QString capacityText() const;

    std::vector<MemoryBar> m_columns;
    std::optional<Phase> m_selected;
};

} // namespace headroom
