#pragma once

#include <string>
#include <string_view>

#if defined(_WIN32)
#if defined(HEADROOM_BUILDING_LIBRARY)
#define HEADROOM_API __declspec(dllexport)
#else
#define HEADROOM_API __declspec(dllimport)
#endif
#else
#define HEADROOM_API __attribute__((visibility("default")))
#endif

// Headroom for other programs. Each function gives the JSON that its command prints under --json, or
// {"error": "..."} for bad input. Text is UTF-8. All are safe to call from several threads at once.
// Functions and JSON keys are added over time; none is renamed or removed.
namespace headroom::api {

HEADROOM_API std::string version();

// Without "fixes", which take far longer than the estimate: see fixes().
HEADROOM_API std::string estimate(std::string_view planJson);

// {"fixes": [...]}
HEADROOM_API std::string fixes(std::string_view planJson);

// The goal is "fastest", "cheapest", "largest-batch" or "longest-sequence".
HEADROOM_API std::string search(std::string_view planJson, std::string_view goal = "fastest");

// {"file": its usual name, "text": its content}, for "ds-config", "accelerate", "launch" and the other formats.
// "recipe" also gives "other_files", by their paths, and "findings".
HEADROOM_API std::string exportFile(std::string_view planJson, std::string_view format);

// From configs, commands, scripts and logs, alone or pasted together.
HEADROOM_API std::string importText(std::string_view text);
HEADROOM_API std::string diagnose(std::string_view text);

// From what nvidia-smi, Slurm, Kubernetes and the like print.
HEADROOM_API std::string inventory(std::string_view text);

} // namespace headroom::api
