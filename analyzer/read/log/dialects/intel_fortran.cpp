#include <algorithm>
#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "forrtl";

std::optional<int> signal_for(int error) {
  constexpr auto kSignals = std::to_array<std::pair<int, int>>({
      {65, SIGFPE},
      {69, SIGINT},
      {71, SIGFPE},
      {72, SIGFPE},
      {73, SIGFPE},
      {74, SIGFPE},
      {75, SIGFPE},
      {76, SIGABRT},
      {78, SIGTERM},
      {79, SIGQUIT},
      {168, SIGILL},
      {174, SIGSEGV},
      {180, SIGBUS},
  });
  const auto* found = std::ranges::find(kSignals, error, &std::pair<int, int>::first);
  return found == kSignals.end() ? std::nullopt : std::optional(found->second);
}

Claim read(Line& line, Reports& reports) {
  if (const auto error = match<R"(forrtl: (severe|error|warning) \((\d+)\))">(line.text)) {
    const auto signal = signal_for(error.number(2).value_or(0));
    const bool fatal = error[1] != "warning";
    Report& report = reports.open(kFormat, line, fatal ? Report::Trace::handler : Report::Trace::remark);
    if (fatal) report.state = State::exited;
    report.died_of(signal);
    return Claim::block;
  }
  // Image, PC, routine, line, source. Names are cut to the width of their column.
  const auto row = match<R"(^(\S+) ([0-9A-F]{16}) (\S+)(?: (\d+|Unknown)(?: (\S+))?)?)">(line.text);
  if (!row) return line.text.starts_with("Image PC Routine") ? Claim::block : Claim::none;
  const std::string place = row.number(4) ? std::string(row[5]).append(":").append(row[4]) : "";
  reports.add_frame(reports.latest_or_open(kFormat, line),
                    {.function = row[3], .module = row[1], .place = place}, line.origin);
  return Claim::block;
}

}  // namespace

Dialect intel_fortran_dialect() {
  return {.triggers = {"forrtl: ", "Unknown Unknown", "PC Routine", " 00000000", " 00002", " 00007F",
                       " 000014", " 000015"},
          .openers = R"(\S+ +[0-9A-F]{16} |Image +PC )",
          .splices = "forrtl: ",
          .read = read};
}

}  // namespace inquest::logs
