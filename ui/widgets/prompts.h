#pragma once

#include <QStringList>

#include <functional>
#include <vector>

class QWidget;

// Questions to the user. Each returns at once, and calls back only on an answer other than Cancel.
namespace headroom {

// Asks before it replaces a file.
void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestedName,
                    const std::function<void(const QString& path)>& chosen);
void askForFiles(QWidget* parent, const QString& title, const std::function<void(const QStringList& paths)>& chosen);
void askForFolder(QWidget* parent, const QString& title, const std::function<void(const QString& path)>& chosen);

struct Reply {
    QString text;
    QString objectName;
    std::function<void()> act;
};

// The first reply is the default.
void askQuestion(QWidget* parent, const QString& question, const QString& detail, const std::vector<Reply>& replies);

} // namespace headroom
