#pragma once

#include "tests/support/testing.h"
#include "ui/mainwindow.h"

#include <QTemporaryDir>

namespace headroom::testing {

// A real main window, and a user's hands. Events go in through the window system's door, so a widget that is
// hidden, covered or disabled does not get them.
class WindowDriver {
public:
    // On the starter plan, or on planWith(settings).
    explicit WindowDriver(const QStringList& settings = {});

    // The one of that name that is in view, or else any. None ends the test.
    template <class T = QWidget>
    T* find(const QString& name) const
    {
        const QList<T*> all = window.findChildren<T*>(name);
        if (all.isEmpty())
            qFatal("The window has no %s", qPrintable(name));
        const auto shown = std::ranges::find_if(all, [](const T* each) { return each->isVisible(); });
        return shown == all.end() ? all.front() : *shown;
    }
    bool shows(const QString& name) const;
    QString text(const QString& name) const;
    const Plan& plan() { return window.document().plan(); }
    const Run& run() { return window.document().run(); }

    void settle();
    void click(QWidget* widget, std::optional<QPointF> at = std::nullopt);
    void click(const QString& name) { click(find(name)); }
    void clickTab(const QString& bar, int index);
    void clickSpot(const QString& chart, const QString& textPart);
    void pointAt(QWidget* widget, const QPointF& at);
    // From the handle, through each of the stops.
    void drag(const QString& slider, const QStringList& stops);
    void press(const QKeySequence& keys);
    void typeText(const QString& text);
    // Replaces a box's text, and presses Enter.
    void enter(const QString& box, const QString& text);
    void choose(const QString& combo, const QString& item);
    void trigger(const QString& action, const QString& menu = {});
    void answerFileDialog(const QString& path);
    void drop(const QStringList& paths, const QString& text = {});

    // Writes a file in `folder`, and gives its path.
    QString write(const QString& name, const QByteArray& contents) const;

    QTemporaryDir folder;
    MainWindow window;
};

// Empties the settings and the recovery folder, and goes back to English.
void forgetEarlierWindows();

} // namespace headroom::testing
