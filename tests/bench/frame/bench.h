#pragma once

#include "core/plan/plan.h"

#include <functional>

// Declares a case: HEADROOM_BENCH(search) { report("A whole search", medianTime([] { ... }), milliseconds(100)); }
#define HEADROOM_BENCH(name)                                                                                           \
    static void name##Bench();                                                                                         \
    static const bool name##BenchAdded = headroom::bench::addCase(#name, name##Bench);                                 \
    static void name##Bench()

namespace headroom::bench {

bool addCase(const char* name, void (*run)());

// For main(), once it has made its application: runs the cases that the arguments name, or all, and prints a
// Markdown table. The exit status is 1 where a figure misses its target.
int runCases();

// The median time of one call, over rounds that fill about half a second, after one call to warm up.
Seconds medianTime(const std::function<void()>& work);

// One row of the table. A figure with no target is only shown.
void report(const QString& what, Seconds time, std::optional<Seconds> target = std::nullopt);
void report(const QString& what, Bytes size, std::optional<Bytes> target = std::nullopt);
void report(const QString& what, double number, std::optional<double> target = std::nullopt);

constexpr Seconds microseconds(double count)
{
    return Seconds{count * 1e-6};
}

constexpr Seconds milliseconds(double count)
{
    return Seconds{count * 1e-3};
}

// Keeps the compiler from dropping the work that made a value.
void keep(const void* value);

// A plan from "key.path=value" settings, over one of resources/examples where `example` names it. A mistake is fatal.
Plan planFrom(const QStringList& settings, const QString& example = {});

struct ProcessCost {
    Seconds time;
    Bytes memory; // peak resident
};

// The medians of several runs of the real program.
ProcessCost costOfRunning(const QStringList& arguments, int runs = 21, int exitStatus = 0);

} // namespace headroom::bench
