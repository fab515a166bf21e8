#include "tests/bench/frame/bench.h"

#include "core/base/format.h"
#include "core/plan/planjson.h"

#include <QCoreApplication>
#include <QElapsedTimer>

#include <clocale>
#include <cstdio>
#include <fcntl.h>
#include <map>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace headroom::bench {
namespace {

bool missed = false;
const void* volatile kept = nullptr;

std::map<QString, void (*)()>& cases()
{
    static std::map<QString, void (*)()> all;
    return all;
}

template <class T>
T medianOf(std::vector<T> values)
{
    std::ranges::sort(values);
    return values[values.size() / 2];
}

Seconds timeOf(const std::function<void()>& work, Count calls)
{
    QElapsedTimer timer;
    timer.start();
    for (Count call = 0; call < calls; ++call)
        work();
    return Seconds{1e-9 * static_cast<double>(timer.nsecsElapsed())};
}

QString timeText(Seconds time)
{
    const auto [scale, unit] = time < milliseconds(1) ? std::pair{1e6, " µs"}
        : time < Seconds{1}                           ? std::pair{1e3, " ms"}
                                                      : std::pair{1.0, " s"};
    const double count = time.count * scale;
    return formatNumber(count, count < 10 ? 2 : count < 100 ? 1 : 0) + unit;
}

template <class T, class Format>
void printRow(const QString& what, T figure, std::optional<T> target, Format format)
{
    const bool miss = target && figure > *target;
    missed = missed || miss;
    const QString row =
        QStringLiteral("| %1 | %2 | %3 |\n")
            .arg(what, format(figure) + (miss ? " (**missed**)" : ""), target ? format(*target) : QString());
    std::fputs(row.toUtf8().constData(), stdout);
    std::fflush(stdout);
}

} // namespace

bool addCase(const char* name, void (*run)())
{
    return cases().emplace(name, run).second;
}

int runCases()
{
    std::setlocale(LC_NUMERIC, "C");
    const QStringList wanted = QCoreApplication::arguments().mid(1);
    std::puts("| What | Measured | Target |\n|---|---|---|");
    for (const auto& [name, run] : cases()) {
        if (wanted.isEmpty() || wanted.contains(name))
            run();
    }
    return missed ? 1 : 0;
}

Seconds medianTime(const std::function<void()>& work)
{
    work();
    Count calls = 1;
    Seconds round = timeOf(work, calls);
    while (round < milliseconds(5))
        round = timeOf(work, calls *= 2);
    std::vector<Seconds> rounds(static_cast<std::size_t>(std::clamp(Seconds{0.5} / round, 3.0, 101.0)));
    for (Seconds& time : rounds)
        time = timeOf(work, calls);
    return medianOf(std::move(rounds)) / static_cast<double>(calls);
}

void report(const QString& what, Seconds time, std::optional<Seconds> target)
{
    printRow(what, time, target, timeText);
}

void report(const QString& what, Bytes size, std::optional<Bytes> target)
{
    printRow(what, size, target, formatBytes);
}

void report(const QString& what, double number, std::optional<double> target)
{
    printRow(what, number, target,
             [](double value) { return formatNumber(value, value == std::floor(value) ? 0 : 2); });
}

void keep(const void* value)
{
    kept = value;
}

Plan planFrom(const QStringList& settings, const QString& example)
{
    auto plan = example.isEmpty() ? Plan() : loadPlan(":/examples/" + example + ".json");
    if (!plan)
        qFatal("%s", qPrintable(plan.error().message));
    for (const QString& setting : settings) {
        if (const auto set = setFromText(*plan, setting); !set)
            qFatal("%s", qPrintable(set.error().message));
    }
    return *plan;
}

// QProcess cannot give a child's peak memory; wait4() can. A child's peak starts at the size of the process that
// forked it, so cases that use this come before any that makes this process large.
ProcessCost costOfRunning(const QStringList& arguments, int runs, int exitStatus)
{
    QByteArrayList words{HEADROOM_BINARY};
    for (const QString& argument : arguments)
        words << argument.toUtf8();
    std::vector<char*> argv;
    for (QByteArray& word : words)
        argv.push_back(word.data());
    argv.push_back(nullptr);

    std::vector<Seconds> times;
    std::vector<Bytes> peaks;
    const auto runOnce = [&] {
        const pid_t child = fork();
        if (child == 0) {
            for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
                dup2(open("/dev/null", O_WRONLY), stream);
            execv(argv.front(), argv.data());
            _exit(127);
        }
        int status = 0;
        rusage usage{};
        if (child < 0 || wait4(child, &status, 0, &usage) != child || !WIFEXITED(status)
            || WEXITSTATUS(status) != exitStatus)
            qFatal("headroom %s failed", qPrintable(arguments.join(' ')));
        peaks.push_back(KiB * static_cast<double>(usage.ru_maxrss));
    };
    std::generate_n(std::back_inserter(times), runs, [&] { return timeOf(runOnce, 1); });
    return {medianOf(times), medianOf(peaks)};
}

} // namespace headroom::bench
