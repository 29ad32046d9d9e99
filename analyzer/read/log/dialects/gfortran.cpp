#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

// The frames look like gdb's, which reads them.
Claim read(Line& line, Reports& reports) {
  if (const auto signal = match<R"(Program received signal (SIG\w+): )">(line.text)) {
    reports.open(kNumberedFrames, line, Report::Trace::handler).died_of(signal_in(signal[1]));
  } else if (const auto end = match<R"((Error termination|Program aborted)\. Backtrace)">(line.text)) {
    Report& report = reports.open(kNumberedFrames, line, Report::Trace::handler);
    report.state = end[1].starts_with('E') ? State::exited : State::aborted;
  } else if (!read_ending<"^Fortran runtime error: ">(line, reports, State::exited)) {
    return Claim::none;
  }
  return Claim::line;
}

}  // namespace

Dialect gfortran_dialect() {
  return {
      .triggers = {"Program received signal", ". Backtrace", "Fortran runtime error"},
      .openers =
          R"(Backtrace for this error|At line \d+ of file|Error termination\.|Fortran runtime (?:error|warning))",
      .splices = "Program received signal SIG|Note: The following floating-point",
      .read = read};
}

}  // namespace inquest::logs
