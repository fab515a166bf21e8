#include "ui/shell/noticebar.h"

#include "core/base/tr.h"
#include "ui/style/theme.h"
#include "ui/widgets/parts.h"

#include <QAccessible>
#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace headroom {

NoticeBar::NoticeBar()
    : m_text(wrappedLabel({}, "noticeText"))
    , m_replies(new QHBoxLayout)
{
    setObjectName("notice");
    setAutoFillBackground(true);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(16, 6, 14, 6);
    row->addWidget(m_text, 1);
    row->addLayout(m_replies);
    m_replies->setSpacing(6);
    hide();
}

void NoticeBar::post(Severity severity, const QString& text, const std::vector<Reply>& replies)
{
    m_severity = severity;
    m_posted = replies;
    QPalette colors = palette();
    colors.setColor(QPalette::Window, theme().tone(severity).wash);
    setPalette(colors);
    setTextColor(m_text, severity == Severity::Error ? theme().tone(severity).strong : theme().text);
    m_text->setText(text);
    for (QPushButton* old : findChildren<QPushButton*>()) {
        old->setParent(nullptr);
        old->deleteLater(); // its click may be what led here
    }
    std::vector<Reply> all = replies;
    all.push_back({Tr::tr("Close"), "closeNotice", [] {}});
    for (const Reply& reply : all) {
        QPushButton* button = namedButton(reply.text, reply.objectName);
        m_replies->addWidget(button);
        connect(button, &QPushButton::clicked, this, [this, act = reply.act] {
            hide();
            act();
        });
    }
    show();
    QAccessibleEvent alert(m_text, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void NoticeBar::takeOver(const NoticeBar& other)
{
    if (!other.isHidden())
        post(other.m_severity, other.m_text->text(), other.m_posted);
}

void NoticeBar::withdrawError()
{
    if (m_severity == Severity::Error)
        hide();
}

} // namespace headroom
