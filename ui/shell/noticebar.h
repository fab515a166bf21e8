#pragma once

#include "core/plan/finding.h"
#include "ui/widgets/prompts.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;

namespace headroom {

// A line across the top of the window for what needs attention, in place of a message box.
class NoticeBar : public QWidget {
public:
    NoticeBar();

    // It stays until a reply or its Close button is pressed, or another notice comes.
    void post(Severity severity, const QString& text, const std::vector<Reply>& replies = {});

    // Hides an error notice, for when a later attempt has worked.
    void withdrawError();

    // Shows what the other shows, when the window is built anew.
    void takeOver(const NoticeBar& other);

private:
    std::vector<Reply> m_posted;
    Severity m_severity = Severity::Note;
    QLabel* m_text;
    QHBoxLayout* m_replies;
};

} // namespace headroom
