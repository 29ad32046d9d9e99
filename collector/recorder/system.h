#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the recorder reads of the node and of other processes.
namespace inquest::recorder {

using Clock = std::chrono::steady_clock;

// Nanoseconds since 1970.
std::int64_t wall_time();

// Nothing if the file cannot be opened.
std::optional<std::string> read_file(const std::string& path);

// The fields of /proc/PID/stat by their numbers in proc(5), from 3 on; empty if the process is gone.
std::vector<std::string> process_status(pid_t pid);

// The process, its parent, and so on.
std::vector<pid_t> lineage_of(pid_t pid);

// Reads "300", "300s", "5m" or "2h". Nothing for any other text, such as "10:00", lest a job be ended too
// soon.
std::optional<double> seconds_in(const std::string& text);

// Such an option from the environment; nothing if it is unset too.
std::optional<Clock::duration> duration_option(const char* variable);

}  // namespace inquest::recorder
