#include "ui/widgets/valuebox.h"

#include <QKeyEvent>

namespace headroom {

ValueBox::ValueBox(QWidget* parent)
    : QLineEdit(parent)
{
    setTextMargins(4, 0, 4, 0);
    setAcceptDrops(false); // let the window open a dropped file
    connect(this, &QLineEdit::editingFinished, this, [this] {
        if (!isModified())
            return;
        setModified(false);
        Q_EMIT entered(text().trimmed());
    });
}

void ValueBox::showValue(const QString& text)
{
    if (text == this->text())
        return;
    setText(text);
    if (!hasFocus())
        setCursorPosition(0);
}

bool ValueBox::event(QEvent* event)
{
    if (event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress) {
        const auto* key = static_cast<QKeyEvent*>(event);
        if (!isModified() && (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo))) {
            event->ignore();
            return false;
        }
        if (event->type() == QEvent::KeyPress && key->key() == Qt::Key_Escape)
            Q_EMIT abandoned();
    }
    return QLineEdit::event(event);
}

} // namespace headroom
