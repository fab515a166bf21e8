#pragma once

#include <QFrame>

#include <functional>

class QHBoxLayout;
class QLineEdit;
class QTreeWidget;

namespace headroom {

struct SearchItem {
    QString name;
    QString detail;
    QString keywords; // searched too, but not shown
    std::function<void()> choose;
};

// A list under a search box. It deletes itself when it closes.
class SearchPopup : public QFrame {
public:
    SearchPopup(QWidget* anchor, const QString& prompt);

    void addItems(const std::vector<SearchItem>& items, bool atTop = false);
    void addCommand(const QString& text, const QString& objectName, const std::function<void()>& act);
    void popUp(const QString& currentName = {});

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void filter();
    void chooseCurrent();

    std::vector<SearchItem> m_items;
    QLineEdit* m_search;
    QTreeWidget* m_list;
    QHBoxLayout* m_commands;
};

} // namespace headroom
