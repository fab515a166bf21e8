#pragma once

#include "core/proposal/document.h"
#include "ui/widgets/backgroundjob.h"
#include "ui/widgets/report.h"

#include <QDialog>
#include <QPrinter>
#include <QTimer>

#include <atomic>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPrintPreviewWidget;

namespace headroom {

// The proposal's terms beside its print preview, with Print and Save. The window's Print opens it.
class ProposalDialog : public QDialog {
    Q_OBJECT

public:
    explicit ProposalDialog(Plan plan, QWidget* parent = nullptr);
    ~ProposalDialog() override;

    // As PDF, HTML or Markdown, by the name's ending. It replaces the file.
    Result<void> saveAs(const QString& path);

Q_SIGNALS:
    void proposalReady();

private:
    QWidget* makeTerms();
    QLayout* makeButtons();
    void search();
    void take(const Result<Proposal>& proposal);
    void rewrite();
    void print();
    void report(const Report& outcome);
    QPageSize::PageSizeId paper() const;

    Plan m_plan;
    std::optional<Proposal> m_proposal;
    Document m_document;
    QPrinter m_printer{QPrinter::HighResolution};
    QLineEdit* m_title;
    QLineEdit* m_author;
    QLineEdit* m_deadline;
    QLineEdit* m_budget;
    QComboBox* m_provider;
    QCheckBox* m_ownMachines;
    QLineEdit* m_currency;
    QLineEdit* m_rate;
    QComboBox* m_paper;
    QLabel* m_status;
    QPrintPreviewWidget* m_preview;
    QList<QPushButton*> m_outputs;
    QTimer m_typing;
    std::shared_ptr<std::atomic_bool> m_overtaken = std::make_shared<std::atomic_bool>();
    BackgroundJob m_job;
};

} // namespace headroom
