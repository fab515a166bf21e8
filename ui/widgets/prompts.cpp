#include "ui/widgets/prompts.h"

#include "ui/style/theme.h"
#include "ui/widgets/parts.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace headroom {
namespace {

QFileDialog* makeFileDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                            const std::function<void(const QStringList&)>& chosen)
{
    static QString lastFolder = QDir::currentPath();
    auto* dialog = new QFileDialog(parent->window(), title, lastFolder);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    QObject::connect(dialog, &QDialog::accepted, parent, [dialog, chosen] {
        const QStringList paths = dialog->selectedFiles();
        if (paths.isEmpty())
            return;
        lastFolder = QFileInfo(paths.front()).absolutePath();
        chosen(paths);
    });
    return dialog;
}

} // namespace

void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestedName,
                    const std::function<void(const QString&)>& chosen)
{
    QFileDialog* dialog =
        makeFileDialog(parent, title, QFileDialog::AnyFile, [chosen](const QStringList& paths) { chosen(paths[0]); });
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(QFileInfo(suggestedName).suffix());
    dialog->selectFile(suggestedName);
    dialog->open();
}

void askForFiles(QWidget* parent, const QString& title, const std::function<void(const QStringList&)>& chosen)
{
    makeFileDialog(parent, title, QFileDialog::ExistingFiles, chosen)->open();
}

void askForFolder(QWidget* parent, const QString& title, const std::function<void(const QString&)>& chosen)
{
    makeFileDialog(parent, title, QFileDialog::Directory, [chosen](const QStringList& paths) {
        chosen(paths[0]);
    })->open();
}

void askQuestion(QWidget* parent, const QString& question, const QString& detail, const std::vector<Reply>& replies)
{
    auto* dialog = new QDialog(parent->window());
    dialog->setObjectName("question");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QLabel* heading = wrappedLabel(question);
    heading->setFont(scaledFont(heading->font(), 1.15, QFont::Bold));
    heading->setMinimumWidth(heading->fontMetrics().height() * 26);
    QVBoxLayout* layout = dialogLayout(dialog);
    layout->addWidget(heading);
    layout->addWidget(wrappedLabel(detail, "detail"));
    layout->addWidget(buttons);

    for (const Reply& reply : replies) {
        const bool first = &reply == &replies.front();
        QPushButton* button =
            buttons->addButton(reply.text, first ? QDialogButtonBox::AcceptRole : QDialogButtonBox::DestructiveRole);
        button->setObjectName(reply.objectName);
        button->setDefault(first);
        QObject::connect(button, &QPushButton::clicked, parent, [dialog, act = reply.act] {
            dialog->accept();
            act();
        });
    }
    dialog->open();
}

} // namespace headroom
