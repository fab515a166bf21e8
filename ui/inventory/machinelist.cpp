#include "ui/inventory/machinelist.h"

#include "core/estimate/wording.h"
#include "ui/style/theme.h"
#include "ui/widgets/parts.h"

#include <QHeaderView>
#include <QStyledItemDelegate>
#include <QTreeWidget>

namespace headroom {
namespace {

class PaddedCells : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        const int line = option.fontMetrics.height();
        return QStyledItemDelegate::sizeHint(option, index) + QSize(line, line * 2 / 3);
    }
};

} // namespace

QTreeWidget* machineList(const char* name, const QStringList& titles)
{
    auto* list = new QTreeWidget;
    list->setObjectName(name);
    list->setHeaderLabels(titles);
    list->setItemDelegate(new PaddedCells(list));
    list->setRootIsDecorated(false);
    list->setUniformRowHeights(true);
    list->setAllColumnsShowFocus(true);
    list->setEditTriggers(QAbstractItemView::NoEditTriggers);
    list->header()->setStretchLastSection(false);
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list->header()->setSectionResizeMode(HardwareColumn, QHeaderView::Stretch);
    list->header()->setMaximumSectionSize(list->fontMetrics().averageCharWidth() * 75);
    return list;
}

void showMachineRow(QTreeWidgetItem& row, const Machine& machine, Plan plan)
{
    row.setText(NameColumn, machine.name);
    row.setText(HardwareColumn, describeMachine(machine));
    row.setToolTip(HardwareColumn, plainTip(describeMachine(machine)));
    plan.hardware = machine.hardware;
    const auto result = estimate(plan);
    row.setText(VerdictColumn, result ? markOf(result->verdict) + ' ' + label(result->verdict) : QStringLiteral("–"));
    row.setToolTip(VerdictColumn, plainTip(result ? headline(*result) : result.error().message));
    row.setForeground(VerdictColumn, result ? theme().verdicts[result->verdict].strong : theme().muted);
}

} // namespace headroom
