#include "tests/support/testing.h"

#include "core/plan/planjson.h"
#include "core/resolve/resolve.h"

#include <QApplication>
#include <QProcess>
#include <QTemporaryDir>

#include <clocale>
#include <exception>

namespace headroom::testing {
namespace {

std::vector<QObject* (*)()>& testClasses()
{
    static std::vector<QObject* (*)()> classes;
    return classes;
}

Outcome outcomeOf(QProcess& process, const QByteArray& input)
{
    process.write(input);
    process.closeWriteChannel();
    constexpr int patienceMs = 300'000;
    const bool exited = process.waitForFinished(patienceMs) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

template <class T>
T orDie(Result<T> result)
{
    if (!result)
        qFatal("%s", qPrintable(result.error().message));
    return *result;
}

} // namespace

bool registerTest(QObject* (*make)())
{
    testClasses().push_back(make);
    return true;
}

QString sourcePath(const QString& relative)
{
    return HEADROOM_SOURCE_DIR "/" + relative;
}

Plan planWith(const QStringList& settings)
{
    Plan plan;
    for (const QString& setting : QStringList{"model=Llama-2-7b-hf", "hardware.gpu=A100-SXM4-80GB"} + settings)
        orDie(setFromText(plan, setting).map([] { return true; }));
    return plan;
}

Run runWith(const QStringList& settings)
{
    return orDie(resolve(planWith(settings)));
}

bool hasFinding(std::span<const Finding> findings, const char* id)
{
    return std::ranges::any_of(findings,
                               [&](const Finding& finding) { return finding.type->id == std::string_view(id); });
}

Json Outcome::json() const
{
    return Json::parse(output.toStdString());
}

QString headroomBinary()
{
    return HEADROOM_BINARY;
}

Outcome runHeadroom(const QStringList& arguments, const QByteArray& input, const QProcessEnvironment& environment)
{
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(headroomBinary(), arguments);
    return outcomeOf(process, input);
}

Outcome runInShell(const QString& command, const QString& folder)
{
    QProcess shell;
    shell.setWorkingDirectory(folder);
    shell.start("bash", {"-c", R"(headroom() { "$0" "$@"; }; )" + command, headroomBinary()});
    return outcomeOf(shell, {});
}

} // namespace headroom::testing

int main(int argc, char** argv)
{
    // Tests never touch the user's settings or desktop.
    const QTemporaryDir home;
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "HF_HOME"})
        qputenv(variable, home.path().toLocal8Bit());
    qputenv("QT_QPA_PLATFORM", qEnvironmentVariable("HEADROOM_TEST_PLATFORM", "offscreen").toLocal8Bit());
    // After an uncaught exception, Qt Test's crash handler can spin for ever.
    std::set_terminate([] { std::_Exit(EXIT_FAILURE); });
    const QApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    QCoreApplication::setOrganizationName("HeadroomTests"); // without one, QSettings reports every write as failed

    QStringList arguments = QCoreApplication::arguments();
    const QString only = arguments.value(1).startsWith("Test") ? arguments.takeAt(1) : QString();
    int failures = 0;
    int classesRun = 0;
    for (const auto make : headroom::testing::testClasses()) {
        const std::unique_ptr<QObject> test(make());
        if (only.isEmpty() || QString(test->metaObject()->className()).section("::", -1) == only) {
            failures += QTest::qExec(test.get(), arguments);
            ++classesRun;
        }
    }
    return failures > 0 || classesRun == 0 ? 1 : 0;
}
