#pragma once

#include "ui/document/plandocument.h"
#include "ui/persistence/recovery.h"
#include "ui/shell/plancontroller.h"
#include "ui/style/appearance.h"

#include <QMainWindow>

namespace headroom {

class Workspace;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow(QString language, Appearance appearance);
    ~MainWindow() override;

    // The choices made in the View menu, for the next start. The language is empty for the system's.
    static QString savedLanguage();
    static Appearance savedAppearance();

    // Takes up the last layout and any plan that a crash left, and says what could not be read.
    void resume();

    PlanDocument& document() { return m_document; }
    PlanController& controller() { return m_controller; }
    Workspace& workspace() { return *m_workspace; }

    const QString& language() const { return m_language; }
    Appearance appearance() const { return m_appearance; }
    void setLanguage(const QString& code);
    void setAppearance(Appearance appearance);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void build();
    void offerRecovery(const QStringList& problems);
    void keepChoice(const QString& key, const QString& value);
    void report(const Report& outcome);
    void showTitle();

    PlanDocument m_document;
    PlanController m_controller;
    Recovery m_recovery;
    QString m_language;
    Appearance m_appearance;
    Result<void> m_settingsCheck; // made before anything is written, and told by resume()
    Workspace* m_workspace = nullptr;
    bool m_mayClose = false;
};

} // namespace headroom
