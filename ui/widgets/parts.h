#pragma once

#include <QFrame>

class QLabel;
class QPushButton;
class QScrollArea;
class QVBoxLayout;

// The small pieces that the panels are made of.
namespace headroom {

// Each shows its text as plain text.
QLabel* plainLabel(const QString& text = {}, const QString& objectName = {});
QLabel* wrappedLabel(const QString& text = {}, const QString& objectName = {});
QLabel* noteLabel(const QString& text = {}, const QString& objectName = {}); // small, muted and wrapped
QLabel* headingLabel(const QString& text);
QLabel* assumedTag(); // hidden at first

void setTextColor(QWidget* widget, const QColor& color);

// Sets a label's text, and hides the label while the text is empty.
void showText(QLabel* label, const QString& text);

QPushButton* namedButton(const QString& text, const QString& objectName);

// With the margins that all dialogs share.
QVBoxLayout* dialogLayout(QWidget* dialog);

// Scrolls up and down only.
QScrollArea* scrolling(QWidget* content, QPalette::ColorRole background);

// For tool tips, which would read users' text as HTML.
QString plainTip(const QString& text);

// A rounded box around other widgets.
class RoundedPanel : public QFrame {
public:
    RoundedPanel() = default;
    RoundedPanel(const QColor& fill, const QColor& edge);
    void setColors(const QColor& fill, const QColor& edge);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QColor m_fill;
    QColor m_edge;
};

} // namespace headroom
