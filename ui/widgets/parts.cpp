#include "ui/widgets/parts.h"

#include "core/base/tr.h"
#include "ui/style/flatstyle.h"
#include "ui/style/theme.h"

#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>
#include <QVBoxLayout>

namespace headroom {
namespace {

// Caches heightForWidth(). A wrapped QLabel lays its text out several times whenever a neighbour changes, which is too
// slow during a drag.
class WrappedLabel : public QLabel {
public:
    int heightForWidth(int width) const override
    {
        if (text() != m_text || font() != m_font) {
            m_text = text();
            m_font = font();
            m_heights.clear();
        }
        constexpr qsizetype maxWidths = 8;
        if (m_heights.size() > maxWidths)
            m_heights.clear();
        if (!m_heights.contains(width))
            m_heights.insert(width, QLabel::heightForWidth(width));
        return m_heights.value(width);
    }

    QSize sizeHint() const override
    {
        const int usualWidth = fontMetrics().averageCharWidth() * std::min(static_cast<int>(text().size()) + 4, 70);
        return wordWrap() ? QSize(usualWidth, heightForWidth(isVisible() ? width() : usualWidth)) : QLabel::sizeHint();
    }

    QSize minimumSizeHint() const override
    {
        return wordWrap() ? QSize(1, fontMetrics().height()) : QLabel::minimumSizeHint();
    }

private:
    mutable QString m_text;
    mutable QFont m_font;
    mutable QHash<int, int> m_heights;
};

QLabel* withPlainText(QLabel* label, const QString& text, const QString& objectName)
{
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setObjectName(objectName);
    return label;
}

} // namespace

QLabel* plainLabel(const QString& text, const QString& objectName)
{
    return withPlainText(new QLabel, text, objectName);
}

QLabel* wrappedLabel(const QString& text, const QString& objectName)
{
    QLabel* label = withPlainText(new WrappedLabel, text, objectName);
    label->setWordWrap(true);
    label->setMinimumWidth(1); // a long path must not widen the panel
    return label;
}

QLabel* noteLabel(const QString& text, const QString& objectName)
{
    QLabel* label = wrappedLabel(text, objectName);
    label->setFont(scaledFont(label->font(), 0.92));
    setTextColor(label, theme().muted);
    return label;
}

QLabel* headingLabel(const QString& text)
{
    QLabel* label = plainLabel(text);
    QFont font = scaledFont(label->font(), 0.88, QFont::Bold);
    font.setCapitalization(QFont::AllUppercase);
    label->setFont(font);
    setTextColor(label, theme().muted);
    return label;
}

QLabel* assumedTag()
{
    QLabel* tag = plainLabel(Tr::tr("assumed"), "assumed");
    const Theme::Tone& tone = theme().tone(Severity::Warning);
    tag->setFont(scaledFont(tag->font(), 0.85));
    tag->setToolTip(plainTip(Tr::tr("What you opened or pasted does not state this. Check it.")));
    tag->setContentsMargins(4, 1, 4, 1);
    tag->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    QPalette palette = tag->palette();
    palette.setColor(QPalette::Window, tone.wash);
    palette.setColor(QPalette::WindowText, tone.strong);
    tag->setPalette(palette);
    tag->setBackgroundRole(QPalette::Window);
    tag->setAutoFillBackground(true);
    tag->hide();
    return tag;
}

void setTextColor(QWidget* widget, const QColor& color)
{
    widget->setForegroundRole(QPalette::WindowText);
    QPalette palette = widget->palette();
    if (palette.color(QPalette::Disabled, QPalette::WindowText) == color)
        return;
    palette.setColor(QPalette::WindowText, color);
    widget->setPalette(palette);
}

void showText(QLabel* label, const QString& text)
{
    label->setText(text);
    label->setVisible(!text.isEmpty());
}

QPushButton* namedButton(const QString& text, const QString& objectName)
{
    auto* button = new QPushButton(text);
    button->setObjectName(objectName);
    button->setAutoDefault(false); // Enter in a text box must not press a button
    return button;
}

QVBoxLayout* dialogLayout(QWidget* dialog)
{
    auto* layout = new QVBoxLayout(dialog);
    layout->setContentsMargins(18, 16, 18, 16);
    layout->setSpacing(12);
    return layout;
}

QScrollArea* scrolling(QWidget* content, QPalette::ColorRole background)
{
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setFocusPolicy(Qt::NoFocus);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn); // blank when idle, so that nothing jumps sideways
    area->setWidgetResizable(true);
    area->setWidget(content);
    content->setBackgroundRole(background);
    area->verticalScrollBar()->setBackgroundRole(background);
    return area;
}

QString plainTip(const QString& text)
{
    return "<p>" + text.toHtmlEscaped().replace('\n', "<br>") + "</p>";
}

RoundedPanel::RoundedPanel(const QColor& fill, const QColor& edge)
    : m_fill(fill)
    , m_edge(edge)
{
}

void RoundedPanel::setColors(const QColor& fill, const QColor& edge)
{
    if (fill == m_fill && edge == m_edge)
        return;
    m_fill = fill;
    m_edge = edge;
    update();
}

void RoundedPanel::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    paintRoundedBox(painter, rect(), m_fill, m_edge, 6);
}

} // namespace headroom
