#pragma once

#include <QLineEdit>

namespace headroom {

// A box for one value. Escape drops what was typed; with nothing typed, Undo and Redo go to the plan.
class ValueBox : public QLineEdit {
    Q_OBJECT

public:
    explicit ValueBox(QWidget* parent = nullptr);
    void showValue(const QString& text);

Q_SIGNALS:
    void entered(const QString& text);
    void abandoned();

protected:
    bool event(QEvent* event) override;
};

} // namespace headroom
