#include "analyzer/read/log/dialects/endings.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "analyzer/case/ascii.h"

namespace inquest::logs {

std::optional<int> signal_in(std::string_view text) {
  if (const auto number = number_in(text)) return number;
  constexpr auto kDescriptions = std::to_array<std::pair<std::string_view, int>>({
      {"Segmentation", SIGSEGV},
      {"Abort", SIGABRT},
      {"Bus error", SIGBUS},
      {"Floating", SIGFPE},
      {"Illegal", SIGILL},
      {"Killed", SIGKILL},
      {"Terminated", SIGTERM},
      {"Interrupt", SIGINT},
      {"Hangup", SIGHUP},
      {"Broken pipe", SIGPIPE},
      {"Trace/", SIGTRAP},
      {"Bad system call", SIGSYS},
      {"CPU time", SIGXCPU},
      {"File size", SIGXFSZ},
      {"Alarm clock", SIGALRM},
      {"Quit", SIGQUIT},
      {"User defined signal 1", SIGUSR1},
      {"User defined signal 2", SIGUSR2},
  });
  for (const auto& [start, signal] : kDescriptions) {
    if (std::ranges::equal(text.substr(0, start.size()), start, {}, lower, lower)) return signal;
  }
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    const std::string name = signal_name(signal);
    if (text.starts_with(name) || text == name.substr(3)) return signal;
  }
  return std::nullopt;
}

Report* read_ending(const RE2& pattern, const Line& line, Reports& reports, State state) {
  const Match found(pattern, line.text);
  if (!found) return nullptr;
  const auto group = [&](const char* name) {
    const auto index = pattern.NamedCapturingGroups().find(name);
    return index == pattern.NamedCapturingGroups().end() ? std::string_view() : found[index->second];
  };
  ProcessId id{std::string(group("host")), number_in<std::int64_t>(group("pid")), number_in(group("rank"))};
  // Open MPI 3 and 4 print a pid of 0.
  if (id.pid == 0) id.pid.reset();
  Report& report = reports.notice(id.pid || id.rank ? id : line.writer, line);
  report.state = state;
  report.fault_address = number_in<std::uint64_t>(group("address"));
  return &report.exited_with(number_in(group("status"))).died_of(signal_in(group("signal")));
}

}  // namespace inquest::logs
