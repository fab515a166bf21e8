#pragma once

#include "core/plan/plan.h"

#include <QDialog>

#include <memory>

namespace headroom {

// The proposal's terms beside its print preview, with Print and Save. The window's Print opens it.
class ProposalDialog : public QDialog {
    Q_OBJECT

public:
    explicit ProposalDialog(const Plan& plan, QWidget* parent = nullptr);
    ~ProposalDialog() override;

    // As PDF, HTML or Markdown, by the name's ending. It replaces the file.
    Result<void> saveAs(const QString& path);

Q_SIGNALS:
    void proposalReady();

private:
    class Editor;
    std::unique_ptr<Editor> m_editor;
};

} // namespace headroom
