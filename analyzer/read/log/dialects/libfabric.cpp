#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

// With PSM and PSM2, whose handler prints a plain backtrace after this line.
Claim read(Line& line, Reports& reports) {
  if (const auto fatal = match<R"(^[\w.+-]+:(\d+) terminated with signal (\d+) at PC=)">(line.text)) {
    Report& report = reports.open(kPlainFrames, line).died_of(fatal.number(2));
    report.id.pid = fatal.number<std::int64_t>(1);
    return Claim::line;
  }
  return read_ending<R"(Your application will now abort\(\))">(line, reports, State::aborted) ? Claim::line
                                                                                              : Claim::none;
}

}  // namespace

Dialect libfabric_dialect() {
  return {.triggers = {" at PC=", "will now abort()"},
          .openers = R"([\w.+-]+:\d+ terminated with signal)",
          .splices = R"(libfabric:(?:\d+:)*\w*:\w+:\w+:)",
          .read = read};
}

}  // namespace inquest::logs
