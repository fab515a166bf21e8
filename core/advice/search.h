#pragma once

#include "core/advice/fixes.h"

#include <functional>

namespace headroom {

enum class Goal { Fastest, Cheapest, LargestBatch, LongestSequence };

template <>
inline constexpr std::array choiceNames<Goal>{"fastest", "cheapest", "largest-batch", "longest-sequence"};

struct SearchOptions {
    Goal goal = Goal::Fastest;
    QStringList locks; // key paths, or whole sections, that keep the value they have in the plan's run
    // The global batch to keep, where it is not the plan's. Where the GPUs do not divide it, the next that they do.
    std::optional<Count> globalBatch;
    std::size_t most = 5; // plans to return; 1 is several times quicker
    bool suggests = true; // where nothing fits, look for what would
    std::function<bool()> stop; // asked often, on the searching thread
    std::function<void(int done, int total)> progress;
};

struct FoundPlan {
    Plan plan;
    Estimate estimate;
};

struct SearchResult {
    std::vector<FoundPlan> plans; // best first; each one fits
    std::vector<Fix> suggestions; // where nothing fits: the hardware, or the other method, that would do
    Count tried = 0; // estimates made
    bool stopped = false; // `plans` then holds the best so far
};

// The best ways to run the same training on the plan's hardware. An error: the plan does not resolve, or a lock
// names no key.
Result<SearchResult> search(const Plan& plan, const SearchOptions& options = {});

// {"plans": [{"plan", "changes", "estimate"}], "tried", "suggestions"}
Json toJson(const SearchResult& result, const Plan& before);

} // namespace headroom
