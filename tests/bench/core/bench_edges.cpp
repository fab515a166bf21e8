#include "core/base/files.h"
#include "tests/bench/frame/bench.h"
#include "tests/support/largeinputs.h"

#include <QTemporaryDir>

#include <sys/wait.h>
#include <unistd.h>

namespace headroom::bench {
namespace {

ProcessCost costOfInput(const testing::LargeInput& input, Count size)
{
    const QTemporaryDir folder;
    const QString path = folder.filePath(QString("input") + input.suffix);
    // Made in a child, so that this process stays small.
    if (fork() == 0)
        _exit(writeFile(path, input.make(size), Overwrite::No) ? 0 : 1);
    wait(nullptr);
    return costOfRunning(QString(input.command).split(' ') << path, 3, size > input.largest ? 2 : 0);
}

// The largest figure, and the input that gave it.
template <class T>
struct Worst {
    T figure{};
    const char* what = "";

    void see(T seen, const testing::LargeInput& input)
    {
        if (seen > figure)
            *this = {seen, input.what};
    }

    void show(const QString& title, std::optional<T> target) const
    {
        report(title + " (" + what + ')', figure, target);
    }
};

} // namespace

HEADROOM_BENCH(edges)
{
    Worst<Seconds> refusalTime;
    Worst<Bytes> refusalMemory;
    Worst<Seconds> time;
    Worst<Bytes> memory;
    Worst<double> timeGrowth;
    Worst<double> memoryGrowth;
    for (const testing::LargeInput& input : testing::largeInputs()) {
        const ProcessCost refused = costOfInput(input, input.tooLarge);
        const ProcessCost whole = costOfInput(input, input.largest);
        const ProcessCost tenth = costOfInput(input, input.largest / 10);
        refusalTime.see(refused.time, input);
        refusalMemory.see(refused.memory, input);
        time.see(whole.time, input);
        memory.see(whole.memory, input);
        timeGrowth.see(whole.time / tenth.time, input);
        memoryGrowth.see(whole.memory / tenth.memory, input);
    }
    refusalTime.show("Past a limit: the slowest refusal", Seconds{5});
    refusalMemory.show("Past a limit: the most memory", MiB * 512);
    time.show("At a limit: the slowest answer", Seconds{5});
    memory.show("At a limit: the most memory", MiB * 512);
    timeGrowth.show("From a tenth of a limit to the limit: most times the time", 12);
    memoryGrowth.show("From a tenth of a limit to the limit: most times the memory", 12);
}

} // namespace headroom::bench
