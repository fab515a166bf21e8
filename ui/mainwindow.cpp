#include "ui/mainwindow.h"

#include "ui/answer/answerpanel.h"
#include "ui/config/configpanel.h"
#include "ui/controls/controlspanel.h"
#include "ui/language.h"
#include "ui/shell/menus.h"
#include "ui/shell/noticebar.h"
#include "ui/shell/workspace.h"
#include "ui/style/theme.h"

#include <QApplication>
#include <QCloseEvent>
#include <QDialog>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>

namespace headroom {

MainWindow::MainWindow(QString language, Appearance appearance)
    : m_desk(m_document, this)
    , m_recovery(m_document)
    , m_language(std::move(language))
    , m_appearance(appearance)
{
    applyAppearance(appearance);
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu); // it would offer to hide the tool bar
    statusBar()->setSizeGripEnabled(false);
    statusBar()->setFont(scaledFont(font(), 0.92));
    resize(QSize(1440, 900).boundedTo(screen()->availableSize()));
    build();

    connect(&m_document, &PlanDocument::changed, this, &MainWindow::showTitle);
    connect(&m_document, &PlanDocument::fileChanged, this, &MainWindow::showTitle);
    connect(&m_document, &PlanDocument::replaced, this, [this] { m_workspace->notice->hide(); });
    connect(&m_desk, &PlanDesk::reported, this, &MainWindow::report);
    connect(&m_desk, &PlanDesk::noticed, this,
            [this](Severity severity, const QString& text, const std::vector<Reply>& replies) {
                m_workspace->notice->post(severity, text, replies);
            });
    // The help that the pointer brings up comes to the keyboard too.
    connect(qApp, &QApplication::focusChanged, this, [this](const QWidget* /*old*/, const QWidget* now) {
        while (now && now->statusTip().isEmpty())
            now = now->parentWidget();
        if (now && now->window() == this && testAttribute(Qt::WA_KeyboardFocusChange))
            statusBar()->showMessage(now->statusTip());
    });
}

MainWindow::~MainWindow()
{
    // Widgets would otherwise outlive the document that they show.
    qApp->disconnect(this);
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    delete m_workspace;
}

QString MainWindow::savedLanguage()
{
    return QSettings().value("language").toString();
}

Appearance MainWindow::savedAppearance()
{
    return appearanceNamed(QSettings().value("appearance").toString()).value_or(Appearance::System);
}

void MainWindow::resume()
{
    const QSettings saved;
    restoreGeometry(saved.value("geometry").toByteArray());
    m_workspace->restoreLayout(saved.value("layout").toMap());
    m_desk.offerRecovery();
}

void MainWindow::setLanguage(const QString& code)
{
    m_language = code;
    QSettings().setValue("language", code);
    std::ignore = installLanguage(code.isEmpty() ? systemLanguage() : code); // the menu offers only those that exist
    build();
}

void MainWindow::setAppearance(Appearance appearance)
{
    m_appearance = appearance;
    QSettings().setValue("appearance", nameOf(appearance));
    applyAppearance(appearance);
    build();
}

void MainWindow::build()
{
    const std::unique_ptr<Workspace> old(m_workspace);
    takeCentralWidget();
    m_workspace = new Workspace(m_document);
    if (old)
        m_workspace->restoreLayout(old->saveLayout());
    buildMenus(*this);
    setCentralWidget(m_workspace);
    connect(m_workspace->answer, &AnswerPanel::reported, this, &MainWindow::report);
    connect(m_workspace->config, &ConfigPanel::reported, this, &MainWindow::report);
    connect(m_workspace->controls, &ControlsPanel::modelFileWanted, &m_desk, &PlanDesk::open);
    connect(m_workspace->controls, &ControlsPanel::machinesWanted, &m_desk, [this] { m_desk.showMachines(); });
    statusBar()->clearMessage();
    showTitle();
}

void MainWindow::report(const Report& outcome)
{
    constexpr int readingTimeMs = 8000;
    statusBar()->showMessage(outcome.isError ? QString() : outcome.text, readingTimeMs);
    if (outcome.isError)
        m_workspace->notice->post(Severity::Error, outcome.text);
}

void MainWindow::showTitle()
{
    setWindowTitle(m_document.title().replace("[*]", "[*][*]") + "[*] – Headroom");
    setWindowModified(m_document.isModified());
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    if (m_document.isModified() && !m_mayClose) {
        event->ignore();
        m_desk.afterSavePrompt([this] {
            m_mayClose = true;
            close();
        });
        return;
    }
    QSettings saved;
    saved.setValue("geometry", saveGeometry());
    saved.setValue("layout", m_workspace->saveLayout());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (!localFiles(*event->mimeData()).isEmpty() || event->mimeData()->hasText()) {
        event->setDropAction(Qt::CopyAction); // a move would take the text out of its editor
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event)
{
    event->setDropAction(Qt::CopyAction);
    event->accept();
    m_desk.receive(*event->mimeData());
}

} // namespace headroom
