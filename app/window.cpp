#include "app/command.h"
#include "core/base/text.h"
#include "core/base/tr.h"
#include "ui/language.h"
#include "ui/mainwindow.h"

#include <QApplication>
#include <QBuffer>
#include <QIcon>

namespace headroom {
namespace {

constexpr QLatin1String noDisplayPlatform("offscreen");
bool platformIsOurs = false;

Surface windowSurface(const Arguments& arguments)
{
    if (arguments.has("--screenshot"))
        return Surface::Offscreen;
#if defined(Q_OS_UNIX) && !defined(Q_OS_DARWIN)
    // Qt aborts where it finds no display. With a last resort it starts, and we can say what is wrong.
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        QStringList platforms;
        if (!qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
            platforms << "wayland";
        if (!qEnvironmentVariableIsEmpty("DISPLAY"))
            platforms << "xcb";
        platformIsOurs = true;
        if (platforms.isEmpty())
            return Surface::Offscreen;
        qputenv("QT_QPA_PLATFORM", (platforms << noDisplayPlatform).join(';').toLatin1());
    }
#endif
    return Surface::Display;
}

Result<QSize> askedSize(const QString& text)
{
    const QSize size(text.section('x', 0, 0).toInt(), text.section('x', 1).toInt());
    if (size.width() < 640 || size.height() < 480 || size.width() > 8000 || size.height() > 8000)
        return failAt("--size", Tr::tr("%1 is not a size from 640x480 to 8000x8000.").arg(quoted(text)));
    return size;
}

Result<Appearance> askedAppearance(const Arguments& arguments)
{
    if (!arguments.has("--theme"))
        return arguments.has("--screenshot") ? Appearance::Light : MainWindow::savedAppearance();
    if (const auto named = appearanceNamed(arguments.value("--theme")))
        return *named;
    return failIn("--theme", notOneOf(arguments.value("--theme"), {"system", "light", "dark"}));
}

Result<void> openArguments(MainWindow& window, const Arguments& arguments)
{
    PlanDocument& document = window.document();
    if (!arguments.operands.isEmpty()) {
        const auto opening = readOpening(arguments.operands, document.plan());
        if (!opening)
            return fail(opening.error());
        window.controller().take(*opening);
    }
    Plan plan = document.plan();
    return applySets(plan, arguments).map([&] { document.edit(plan, "--set"); });
}

Result<int> saveScreenshot(MainWindow& window, const Arguments& arguments)
{
    window.show();
    waitForBackgroundJobs();
    QBuffer png;
    window.grab().save(&png, "PNG");
    return writeFile(arguments.value("--screenshot"), png.data(), arguments.overwrite()).map([] { return 0; });
}

Result<int> runWindow(const Arguments& arguments)
{
    if (platformIsOurs && QGuiApplication::platformName() == noDisplayPlatform)
        return fail(Tr::tr("there is no display to open the window on. The commands need none; try:") + '\n'
                    + "  headroom estimate --set model=Llama-3.1-8B --set hardware.gpu=H200\n"
                      "  headroom --screenshot window.png\n"
                      "  headroom --help");
    const auto appearance = askedAppearance(arguments);
    const auto size = askedSize(arguments.has("--size") ? arguments.value("--size") : "1440x900");
    if (!appearance || !size)
        return fail(appearance ? size.error() : appearance.error());

    // A screenshot is the same whatever the user has chosen in the window before.
    const bool screenshot = arguments.has("--screenshot");
    QString language = arguments.value("--lang");
    if (language.isEmpty() && !screenshot)
        language = MainWindow::savedLanguage();
    if (!language.isEmpty() && !installLanguage(language))
        language.clear();
    QApplication::setWindowIcon(QIcon(":/headroom.svg"));
    MainWindow window(language, *appearance);
    if (const auto opened = openArguments(window, arguments); !opened)
        return fail(opened.error());
    if (!screenshot)
        window.resume();
    if (screenshot || arguments.has("--size"))
        window.resize(*size);
    if (screenshot)
        return saveScreenshot(window, arguments);
    window.show();
    return QApplication::exec();
}

} // namespace

Command windowCommand()
{
    return {
        "",
        "[FILE...]",
        QT_TRANSLATE_NOOP(
            "headroom::Tr",
            "Plans the memory, time and cost of fine-tuning a language model. With no command it opens the window."),
        {
            {"--screenshot", Option::Kind::Value, "FILE.png",
             QT_TRANSLATE_NOOP("headroom::Tr", "Save a picture of the window and exit. It needs no display.")},
            {"--size", Option::Kind::Value, "WxH",
             QT_TRANSLATE_NOOP("headroom::Tr", "The window's size, such as 1280x720.")},
            {"--theme", Option::Kind::Value, "NAME",
             QT_TRANSLATE_NOOP("headroom::Tr", "The colours: system, light or dark.")},
            {"--force", Option::Kind::Flag, nullptr,
             QT_TRANSLATE_NOOP("headroom::Tr", "Replace the picture if it exists.")},
        },
        runWindow,
        windowSurface};
}

} // namespace headroom
