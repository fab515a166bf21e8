#include "tests/ui/windowdriver.h"

#include "core/base/files.h"
#include "ui/charts/chartview.h"
#include "ui/controls/tintslider.h"
#include "ui/language.h"

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QScrollArea>
#include <QSettings>
#include <QTabBar>
#include <QWindow>
#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>
#include <QtWidgets/qtestsupport_widgets.h>

namespace headroom::testing {
namespace {

QPoint inItsWindow(QWidget* widget, const QPointF& at)
{
    for (QWidget* outer = widget; outer; outer = outer->isWindow() ? nullptr : outer->parentWidget()) {
        if (auto* area = qobject_cast<QScrollArea*>(outer)) {
            const QPoint inside = widget->mapTo(area->widget(), at.toPoint());
            area->ensureVisible(inside.x(), inside.y(), 0, 30);
        }
    }
    return widget->mapTo(widget->window(), at.toPoint());
}

QWidget* frontWindow(QWidget* main)
{
    QWidget* popup = QApplication::activePopupWidget();
    QWidget* modal = QApplication::activeModalWidget();
    return popup ? popup : modal ? modal : main;
}

} // namespace

void forgetEarlierWindows()
{
    QSettings().clear();
    QDir(Recovery::folder()).removeRecursively();
    std::ignore = installLanguage("en");
}

WindowDriver::WindowDriver(const QStringList& settings)
    : window({}, Appearance::Light)
{
    if (!settings.isEmpty())
        window.document().reset({planWith(settings)});
    window.resize(1440, 900);
    window.show();
    std::ignore = QTest::qWaitForWindowExposed(&window);
    settle();
}

bool WindowDriver::shows(const QString& name) const
{
    return std::ranges::any_of(window.findChildren<QWidget*>(name), &QWidget::isVisible);
}

QString WindowDriver::text(const QString& name) const
{
    const QWidget* widget = find(name);
    for (const char* property : {"plainText", "currentText", "text"}) {
        if (const QVariant value = widget->property(property); value.isValid())
            return value.toString();
    }
    return {};
}

// With no window manager, nobody else hands the keyboard back when a dialog closes.
void WindowDriver::settle()
{
    waitForBackgroundJobs();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    if (QWidget* front = frontWindow(&window);
        front->isVisible() && !QApplication::activePopupWidget() && !front->isActiveWindow()) {
        std::ignore = QTest::qWaitForWindowExposed(front);
        front->activateWindow();
        std::ignore = QTest::qWaitForWindowActive(front);
    }
}

void WindowDriver::click(QWidget* widget, std::optional<QPointF> at)
{
    // A check box is hit on its mark, whatever its width.
    const QPointF usual(widget->inherits("QCheckBox") ? 8 : widget->width() / 2.0, widget->height() / 2.0);
    QTest::mouseClick(widget->window()->windowHandle(), Qt::LeftButton, {}, inItsWindow(widget, at.value_or(usual)));
    settle();
}

void WindowDriver::clickTab(const QString& bar, int index)
{
    click(find(bar), find<QTabBar>(bar)->tabRect(index).center());
}

void WindowDriver::clickSpot(const QString& chart, const QString& textPart)
{
    for (const ChartView::Spot& spot : find<ChartView>(chart)->spots()) {
        if (spot.text.contains(textPart)) {
            click(find(chart), spot.area.center());
            return;
        }
    }
    qFatal("%s has no %s", qPrintable(chart), qPrintable(textPart));
}

void WindowDriver::pointAt(QWidget* widget, const QPointF& at)
{
    QTest::mouseMove(window.windowHandle(), inItsWindow(widget, at));
}

void WindowDriver::drag(const QString& slider, const QStringList& stops)
{
    auto* handle = find<TintSlider>(slider);
    QPoint at = inItsWindow(handle, handle->pointAt(handle->position()));
    QTest::mousePress(window.windowHandle(), Qt::LeftButton, {}, at);
    for (const QString& stop : stops) {
        if (!handle->labels().contains(stop))
            qFatal("%s has no %s", qPrintable(slider), qPrintable(stop));
        at = inItsWindow(handle, handle->pointAt(static_cast<double>(handle->labels().indexOf(stop))));
        QTest::mouseMove(window.windowHandle(), at);
    }
    QTest::mouseRelease(window.windowHandle(), Qt::LeftButton, {}, at);
    settle();
}

void WindowDriver::press(const QKeySequence& keys)
{
    QTest::keySequence(frontWindow(&window)->windowHandle(), keys);
    settle();
}

void WindowDriver::typeText(const QString& text)
{
    for (const QChar letter : text)
        QTest::keyClick(frontWindow(&window)->windowHandle(), letter.toLatin1());
    settle();
}

void WindowDriver::enter(const QString& box, const QString& text)
{
    click(box);
    press(QKeySequence::SelectAll);
    press(Qt::Key_Delete);
    typeText(text);
    press(find(box)->inherits("QLineEdit") ? QKeySequence(Qt::Key_Return) : QKeySequence(Qt::CTRL | Qt::Key_Return));
}

void WindowDriver::choose(const QString& combo, const QString& item)
{
    auto* box = find<QComboBox>(combo);
    box->setFocus();
    const int steps = box->findText(item) - box->currentIndex();
    press(Qt::Key_Space);
    for (int step = 0; step < std::abs(steps); ++step)
        press(steps > 0 ? Qt::Key_Down : Qt::Key_Up);
    press(Qt::Key_Return);
}

void WindowDriver::trigger(const QString& action, const QString& menu)
{
    if (!menu.isEmpty())
        Q_EMIT find<QMenu>(menu)->aboutToShow();
    find<QAction>(action)->trigger();
    settle();
}

void WindowDriver::answerFileDialog(const QString& path)
{
    find<QLineEdit>("fileNameEdit")->setText(path);
    QMetaObject::invokeMethod(find("fileNameEdit")->window(), "accept");
    settle();
}

void WindowDriver::drop(const QStringList& paths, const QString& text)
{
    QMimeData contents;
    QList<QUrl> urls;
    for (const QString& path : paths)
        urls << QUrl::fromLocalFile(path);
    if (urls.isEmpty())
        contents.setText(text);
    else
        contents.setUrls(urls);
    const QPoint at = window.rect().center();
    QDragEnterEvent entering(at, Qt::CopyAction, &contents, Qt::LeftButton, {});
    QDropEvent dropping(at, Qt::CopyAction, &contents, Qt::LeftButton, {});
    QCoreApplication::sendEvent(window.windowHandle(), &entering);
    QCoreApplication::sendEvent(window.windowHandle(), &dropping);
    settle();
}

QString WindowDriver::write(const QString& name, const QByteArray& contents) const
{
    QString path = folder.filePath(name);
    QDir().mkpath(QFileInfo(path).path());
    if (!writeFile(path, contents, Overwrite::Yes))
        qFatal("Cannot write %s", qPrintable(path));
    return path;
}

} // namespace headroom::testing
