#pragma once

#include <QWidget>

class QPushButton;
class QTableWidget;

namespace headroom {

class PlanDocument;

// The pinned plans side by side, and the current one beside them as it changes.
class ComparePanel : public QWidget {
    Q_OBJECT

public:
    explicit ComparePanel(PlanDocument& document);

Q_SIGNALS:
    void closeWanted();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void enableButtons();
    std::optional<std::size_t> chosenPin() const;

    PlanDocument& m_document;
    QTableWidget* m_table;
    QPushButton* m_pin;
    QPushButton* m_use;
    QPushButton* m_remove;
};

} // namespace headroom
