#pragma once

#include <QWidget>

namespace headroom {

class AnswerPanel;
class ComparePanel;
class ConfigPanel;
class ControlsPanel;
class NoticeBar;
class PlanDocument;

// The window's panels. A change of language or theme makes a new one over the same document.
class Workspace : public QWidget {
public:
    explicit Workspace(PlanDocument& document);

    QVariantMap saveLayout() const;
    void restoreLayout(const QVariantMap& layout);

    NoticeBar* const notice;
    ControlsPanel* const controls;
    AnswerPanel* const answer;
    ConfigPanel* const config;
    ComparePanel* const comparison;
};

} // namespace headroom
