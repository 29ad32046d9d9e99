#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

Claim read(Line& line, Reports& reports) {
  if (const auto abort = match<R"(amrex::(?:Abort|Error)::(\d+)::)">(line.text)) {
    if (!line.writer.rank) line.writer.rank = abort.number(1);
    reports.notice(line.writer, line).died_of(SIGABRT);
    return Claim::line;
  }
  // All that its signal handler prints, besides the name of the backtrace's file.
  const auto signal =
      match<R"(^(?:(Segfault)|(Erroneous arithmetic operation)|(SIG(?:ABRT|ILL|TERM|INT)))$)">(line.text);
  if (!signal) return Claim::none;
  reports.notice(line.writer, line)
      .died_of(signal_in(signal[3]).value_or(signal[1].empty() ? SIGFPE : SIGSEGV));
  return Claim::line;
}

}  // namespace

Dialect amrex_dialect() {
  return {.triggers = {"amrex::Abort::", "amrex::Error::", "Segfault", "Erroneous arithmetic", "SIGABRT",
                       "SIGILL", "SIGTERM", "SIGINT"},
          .openers = R"(Segfault$|SIGABRT$|Erroneous arithmetic|See Backtrace)",
          .splices = "amrex::(?:Abort|Error)::",
          .read = read};
}

}  // namespace inquest::logs
