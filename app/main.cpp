#include "app/commandline.h"
#include "core/base/secrets.h"
#include "ui/language.h"

#include <QApplication>

#include <clocale>

namespace headroom {
namespace {

constexpr int badInput = 2;

std::unique_ptr<QCoreApplication> makeApplication(Surface surface, int& argc, char** argv)
{
    if (surface == Surface::Terminal)
        return std::make_unique<QCoreApplication>(argc, argv);
    if (surface == Surface::Offscreen) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        qputenv("QT_LOGGING_RULES", "default.warning=false"); // the missing XDG_RUNTIME_DIR
    }
    return std::make_unique<QApplication>(argc, argv);
}

Result<int> runInvocation(const Invocation& invocation, char** argv)
{
    const auto& [command, arguments] = invocation;
    const bool informs = arguments.has("--help") || arguments.has("--version");
    int programOnly = 1; // Qt must not read our options as its own
    const auto application = makeApplication(
        command->surface && !informs ? command->surface(arguments) : Surface::Terminal, programOnly, argv);
    std::setlocale(LC_NUMERIC, "C"); // the application has just adopted the user's
    QCoreApplication::setOrganizationName("Headroom");
    QCoreApplication::setApplicationName("Headroom");
    QCoreApplication::setApplicationVersion(HEADROOM_VERSION);
    if (!arguments.json()) {
        const auto installed = installLanguage(arguments.has("--lang") ? arguments.value("--lang") : systemLanguage());
        if (!installed)
            return failIn("--lang", installed.error());
    }

    if (!informs)
        return command->run(arguments);
    printLine(arguments.has("--help") ? helpText(*command) : "headroom " HEADROOM_VERSION);
    return 0;
}

} // namespace
} // namespace headroom

int main(int argc, char** argv)
{
    using namespace headroom;
    reportWriteFaultsAsErrors();
    QStringList words;
    for (int index = 1; index < argc; ++index)
        words << QString::fromLocal8Bit(argv[index]);
    auto status = parseCommandLine(words).and_then([&](const Invocation& call) { return runInvocation(call, argv); });
    if (const auto finished = finishOutput(); status && !finished)
        status = fail(finished.error());
    if (!status)
        printNote("headroom: " + withoutSecrets(status.error().message));
    return status.value_or(badInput);
}
