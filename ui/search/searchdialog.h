#pragma once

#include "core/advice/search.h"

#include <QDialog>
#include <QFutureWatcher>

#include <atomic>

class QCheckBox;
class QComboBox;
class QLabel;
class QProgressBar;
class QPushButton;

namespace headroom {

class FoundPlansView;

// "Find best plan". It starts searching when it is made, and again whenever the goal or a lock changes.
class SearchDialog : public QDialog {
    Q_OBJECT

public:
    explicit SearchDialog(Plan plan, QWidget* parent = nullptr);
    ~SearchDialog() override;

    bool isSearching() const { return m_searching; }
    void done(int result) override;

Q_SIGNALS:
    void planChosen(const headroom::Plan& plan);

private:
    QLayout* makeGoals();
    QLayout* makeLocks();
    QLayout* makeFooter();
    void startSearch();
    void stopSearch();
    void showResult();
    void showSearching(bool searching);
    void applyChosen();

    Plan m_plan;
    QComboBox* m_goal = nullptr;
    QLabel* m_goalHelp = nullptr;
    std::vector<std::pair<QCheckBox*, QStringList>> m_locks;
    QLabel* m_status = nullptr;
    FoundPlansView* m_found = nullptr;
    QProgressBar* m_progress = nullptr;
    QPushButton* m_stop = nullptr;
    QPushButton* m_apply = nullptr;
    // It follows only the newest search, so an older one's result is never shown.
    QFutureWatcher<Result<SearchResult>> m_watcher;
    std::shared_ptr<std::atomic_bool> m_stopping;
    bool m_searching = false;
};

} // namespace headroom
