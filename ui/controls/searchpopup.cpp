#include "ui/controls/searchpopup.h"

#include "ui/style/theme.h"
#include "ui/widgets/parts.h"

#include <QApplication>
#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPushButton>
#include <QScreen>
#include <QTreeWidget>

namespace headroom {
namespace {

// "llama 3.1 8b" and "rtx4090" find what they mean.
QString searchable(const QString& text)
{
    return text.toLower().remove('-').remove('_').remove(' ');
}

} // namespace

SearchPopup::SearchPopup(QWidget* anchor, const QString& prompt)
    : QFrame(anchor, Qt::Popup)
    , m_search(new QLineEdit)
    , m_list(new QTreeWidget)
    , m_commands(new QHBoxLayout)
{
    setObjectName("searchPopup");
    setAttribute(Qt::WA_DeleteOnClose);
    setFrameShape(QFrame::StyledPanel);
    m_search->setPlaceholderText(prompt);
    m_search->setAccessibleName(prompt);
    m_search->setTextMargins(4, 0, 4, 0);
    m_search->installEventFilter(this);
    m_list->setAccessibleName(prompt);
    m_list->setColumnCount(2);
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_list->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 8, 8, 8);
    layout->addWidget(m_search);
    layout->addWidget(m_list);
    layout->addLayout(m_commands);
    connect(m_search, &QLineEdit::textChanged, this, &SearchPopup::filter);
    connect(m_search, &QLineEdit::returnPressed, this, &SearchPopup::chooseCurrent);
    connect(m_list, &QTreeWidget::itemClicked, this, &SearchPopup::chooseCurrent);
}

void SearchPopup::addItems(const std::vector<SearchItem>& items, bool atTop)
{
    QList<QTreeWidgetItem*> rows;
    for (const SearchItem& item : items) {
        auto* row = new QTreeWidgetItem({item.name, item.detail});
        row->setData(0, Qt::UserRole, static_cast<int>(m_items.size()));
        row->setSizeHint(0, {0, fontMetrics().height() + 8});
        row->setForeground(1, theme().muted);
        row->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        rows << row;
        m_items.push_back(item);
    }
    m_list->insertTopLevelItems(atTop ? 0 : m_list->topLevelItemCount(), rows);
    if (!m_search->text().isEmpty())
        filter();
}

void SearchPopup::addCommand(const QString& text, const QString& objectName, const std::function<void()>& act)
{
    QPushButton* button = namedButton(text, objectName);
    m_commands->addWidget(button);
    connect(button, &QPushButton::clicked, this, [this, act] {
        close();
        act();
    });
}

void SearchPopup::popUp(const QString& currentName)
{
    const QWidget* anchor = parentWidget();
    const QRect screen = anchor->screen()->availableGeometry();
    QRect area(anchor->mapToGlobal(QPoint(0, anchor->height() + 2)), QSize(36, 28) * fontMetrics().height());
    area.moveBottom(std::min(area.bottom(), screen.bottom()));
    area.moveRight(std::min(area.right(), screen.right()));
    setGeometry(area);
    show();
    m_list->setCurrentItem(m_list->findItems(currentName, Qt::MatchExactly).value(0, m_list->topLevelItem(0)));
    m_list->scrollToItem(m_list->currentItem(), QAbstractItemView::PositionAtCenter);
    m_search->setFocus();
}

bool SearchPopup::eventFilter(QObject* /*watched*/, QEvent* event)
{
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key != Qt::Key_Up && key != Qt::Key_Down && key != Qt::Key_PageUp && key != Qt::Key_PageDown)
        return false;
    QApplication::sendEvent(m_list, event);
    return true;
}

void SearchPopup::filter()
{
    const QStringList words = m_search->text().split(' ', Qt::SkipEmptyParts);
    QTreeWidgetItem* best = nullptr;
    qsizetype bestRank = 0;
    for (int index = 0; index < m_list->topLevelItemCount(); ++index) {
        QTreeWidgetItem* row = m_list->topLevelItem(index);
        const SearchItem& item = m_items[row->data(0, Qt::UserRole).toInt()];
        const auto matches = [&](const QString& text) {
            return std::ranges::all_of(words, [&](const QString& word) { return text.contains(searchable(word)); });
        };
        row->setHidden(!matches(searchable(item.name + '\n' + item.keywords)));
        // The shortest name that matches by itself is the likeliest: the base model before its variants.
        const qsizetype rank = matches(searchable(item.name)) ? item.name.size() : 1000;
        if (!row->isHidden() && (!best || rank < bestRank)) {
            best = row;
            bestRank = rank;
        }
    }
    m_list->setCurrentItem(best);
}

void SearchPopup::chooseCurrent()
{
    if (const QTreeWidgetItem* row = m_list->currentItem(); row && !row->isHidden()) {
        close();
        m_items[row->data(0, Qt::UserRole).toInt()].choose();
    }
}

} // namespace headroom
