#pragma once

#include <QFrame>
#include <QLineEdit>

class QLabel;
class QPushButton;
class QScrollArea;

// The small pieces that the panels are made of.
namespace headroom {

// Each shows its text as plain text.
QLabel* plainLabel(const QString& text = {}, const QString& objectName = {});
QLabel* wrappedLabel(const QString& text = {}, const QString& objectName = {});
QLabel* noteLabel(const QString& text = {}, const QString& objectName = {}); // small, muted and wrapped
QLabel* headingLabel(const QString& text);
QLabel* assumedTag(); // hidden at first

void setTextColor(QWidget* widget, const QColor& color);

// A label that takes no room while it has nothing to say.
void showText(QLabel* label, const QString& text);

QPushButton* namedButton(const QString& text, const QString& objectName);

// Scrolls up and down only.
QScrollArea* scrolling(QWidget* content, QPalette::ColorRole background);

// For tool tips, which would read users' text as HTML.
QString plainTip(const QString& text);

// A rounded box around other widgets.
class RoundedPanel : public QFrame {
public:
    using QFrame::QFrame;
    void setColors(const QColor& fill, const QColor& edge);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QColor m_fill;
    QColor m_edge;
};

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
