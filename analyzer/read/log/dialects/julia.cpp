#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "julia";

// Julia writes its pid and its frame numbers as Hydra writes a rank.
std::optional<int> take_bracket(Line& line) {
  return std::exchange(line.bracketed, false) ? std::exchange(line.writer.rank, std::nullopt) : std::nullopt;
}

class Julia {
 public:
  Claim operator()(Line& line, Reports& reports) {
    if (const auto signal =
            match<R"(^(?:\[(\d+)\] )?signal (?:\((\d+)(?:\.(-?\d+))?\)|(\d+)(?: \((-?\d+)\))?): )">(
                line.text)) {
      const auto pid =
          signal[1].empty() && line.writer.rank > kMostRanks ? take_bracket(line) : signal.number(1);
      Report& report = reports.open(kFormat, line).died_of(signal.number(signal[2].empty() ? 4 : 2));
      report.signal_code = signal.number(signal[2].empty() ? 5 : 3);
      report.id.pid = pid;
      return Claim::block;
    }
    if (line.text == "Stacktrace:") {
      Report& report = reports.open(kFormat, line, Report::Trace::script);
      report.state = State::exited;
      in_exception_ = true;
      return Claim::block;
    }
    return (in_exception_ && read_exception_frame(line, reports)) || read_signal_frame(line, reports)
               ? Claim::block
               : Claim::none;
  }

 private:
  static bool read_signal_frame(const Line& line, Reports& reports) {
    Report* report = reports.latest(kFormat, line);
    if (report && line.text.starts_with("Allocations: ")) report->closed = true;
    const auto frame = match<
        R"(^(?:(\S+|macro expansion|top-level scope) at (?:(\S+:-?\d+)(?: \[inlined\])?|(\S+) \(unknown line\))|unknown function \(ip: .*)$)">(
        line.text);
    if (!frame || (!report && !has<R"(\.jl:\d|unknown line)">(line.text))) return false;
    if (!report) reports.open(kFormat, line).headless = true;
    reports.add_frame(reports.latest_or_open(kFormat, line), {frame[1], frame[3], frame[2]}, line.origin);
    return true;
  }

  // "[1] f(x::Int64)", and on the same line or the next "at ./a.jl:3" or "@ Main ./a.jl:3".
  bool read_exception_frame(Line& line, Reports& reports) {
    const Line anyone;
    const Report* unlabelled = reports.latest(kFormat, anyone);
    const bool numbered =
        line.bracketed && unlabelled && line.writer.rank == std::ssize(unlabelled->frames) + 1;
    if (numbered) take_bracket(line);
    Report* report = reports.latest(kFormat, line);
    const auto frame =
        match<R"(^(\[\d+\] )?(.*?) ?(?:(?:at|@(?: [\w.]+)?) (\S+:\d+)(?: \[\w.*\])?)?$)">(line.text);
    if (!report || !frame) return false;
    if (numbered || !frame[1].empty()) {
      const std::string_view name = frame[2].substr(0, frame[2].find('(', 1));
      reports.add_frame(*report, {.function = name, .place = frame[3]}, line.origin);
      return true;
    }
    if (!line.text.starts_with("@ ") || report->frames.empty()) return false;
    report->frames.back() = reports.stacks().amend(report->frames.back(), {.place = frame[3]}, line.origin);
    return true;
  }

  // Before version 1.9 there is no pid, and a small number is more likely Hydra's.
  static constexpr int kMostRanks = 255;
  bool in_exception_ = false;
};

}  // namespace

Dialect julia_dialect() {
  return {
      .triggers = {"signal (", "): Segmentation", "): Abort", "): Bus", "): Terminated", "): Illegal",
                   "Stacktrace:", "(unknown line)", ".jl:"},
      .openers =
          R"(signal \(?\d+.{0,7}: |Stacktrace:|\S+ at \S+(?::\d+(?: \[inlined\])?$| \(unknown)|unknown function \(ip|in expression starting|Allocations: )",
      .read = Julia()};
}

}  // namespace inquest::logs
