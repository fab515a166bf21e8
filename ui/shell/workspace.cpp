#include "ui/shell/workspace.h"

#include "ui/answer/answerpanel.h"
#include "ui/compare/comparepanel.h"
#include "ui/config/configpanel.h"
#include "ui/controls/controlspanel.h"
#include "ui/shell/noticebar.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QSplitter>
#include <QTabBar>

namespace headroom {
namespace {

// A tab is remembered by its data if it has any. One with a negative number is chosen by the plan, and stays.
int storedNumber(const QTabBar& tabs, int index)
{
    return tabs.tabData(index).isValid() ? tabs.tabData(index).toInt() : index;
}

QSplitter* makeSplitter(const char* name, Qt::Orientation orientation, const QList<QWidget*>& panels, int stretching)
{
    auto* splitter = new QSplitter(orientation);
    splitter->setObjectName(name);
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    for (QWidget* panel : panels)
        splitter->addWidget(panel);
    splitter->setStretchFactor(stretching, 1);
    return splitter;
}

// Restores only the sizes. QSplitter also takes its other properties from a state, even from a truncated one.
void restoreSizes(QSplitter& splitter, const QByteArray& state)
{
    const Qt::Orientation orientation = splitter.orientation();
    const int handleWidth = splitter.handleWidth();
    splitter.restoreState(state);
    splitter.setOrientation(orientation);
    splitter.setHandleWidth(handleWidth);
    splitter.setChildrenCollapsible(false);
    splitter.setOpaqueResize(true);
}

bool isRemembered(const QAbstractButton* button)
{
    return button->objectName().endsWith("Fold") || button->objectName() == "automatic";
}

} // namespace

Workspace::Workspace(PlanDocument& document)
    : notice(new NoticeBar)
    , controls(new ControlsPanel(document))
    , answer(new AnswerPanel(document))
    , config(new ConfigPanel(document))
    , comparison(new ComparePanel(document))
{
    // The comparison opens beside the controls, so that the sliders stay in reach.
    QSplitter* results = makeSplitter("resultsSplitter", Qt::Horizontal, {answer, config}, 0);
    QSplitter* right = makeSplitter("comparisonSplitter", Qt::Vertical, {results, comparison}, 0);
    QSplitter* whole = makeSplitter("controlsSplitter", Qt::Horizontal, {controls, right}, 1);
    const int line = fontMetrics().height();
    results->setSizes({line * 35, line * 35});
    right->setSizes({line * 30, line * 21});
    whole->setSizes({line * 23, line * 70});
    comparison->hide();
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(notice);
    column->addWidget(whole, 1);
    connect(comparison, &ComparePanel::closeWanted, comparison, &QWidget::hide);
    connect(answer, &AnswerPanel::keyWanted, controls, &ControlsPanel::reveal);
}

QVariantMap Workspace::saveLayout() const
{
    QVariantMap layout;
    for (const QSplitter* splitter : findChildren<QSplitter*>())
        layout[splitter->objectName()] = splitter->saveState();
    for (const QTabBar* tabs : findChildren<QTabBar*>())
        layout[tabs->objectName()] = storedNumber(*tabs, tabs->currentIndex());
    for (const QAbstractButton* button : findChildren<QAbstractButton*>()) {
        if (isRemembered(button))
            layout[button->objectName()] = button->isChecked();
    }
    return layout;
}

void Workspace::restoreLayout(const QVariantMap& layout)
{
    for (QSplitter* splitter : findChildren<QSplitter*>())
        restoreSizes(*splitter, layout[splitter->objectName()].toByteArray());
    // The first tab is left to the panel, which may know a better one for this plan.
    for (QTabBar* tabs : findChildren<QTabBar*>()) {
        const int stored = storedNumber(*tabs, tabs->currentIndex()) < 0 ? 0 : layout[tabs->objectName()].toInt();
        for (int index = 0; stored > 0 && index < tabs->count(); ++index) {
            if (storedNumber(*tabs, index) == stored && tabs->isTabVisible(index))
                tabs->setCurrentIndex(index);
        }
    }
    for (QAbstractButton* button : findChildren<QAbstractButton*>()) {
        if (isRemembered(button))
            button->setChecked(layout[button->objectName()].toBool());
    }
}

} // namespace headroom
