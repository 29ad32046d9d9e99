#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "glog";

// The failure handler of glog and Abseil, which TensorFlow, JAX, Ray and Paddle use.
Claim read(Line& line, Reports& reports) {
  if (const auto fatal =
          match<R"(\*\*\* (SIG\w+) (?:\(@(0x\w+)\) )?received (?:by PID (\d+)|at time))">(line.text)) {
    Report& report = reports.open(kFormat, line, Report::Trace::handler).died_of(signal_in(fatal[1]));
    if (report.state == State::crashed) report.fault_address = fatal.number<std::uint64_t>(2);
    if (!fatal[3].empty()) report.id.pid = fatal.number<std::int64_t>(3);
    return Claim::block;
  }
  if (contains(line.text, "*** Check failure stack trace")) reports.open(kFormat, line).died_of(SIGABRT);
  const auto frame = match<R"(^@ 0x[0-9a-f]+ (?:\d+ |\(unknown\) )?(.*?)(?:\(\))?$)">(line.text);
  if (!frame) return Claim::none;
  reports.add_frame(reports.latest_or_open(kFormat, line),
                    {.function = frame[1] == "(unknown)" ? "" : frame[1]}, line.origin);
  return Claim::block;
}

}  // namespace

Dialect glog_dialect() {
  return {.triggers = {"*** SIG", "Check failure stack", "@ 0x"}, .openers = "@ +0x", .read = read};
}

}  // namespace inquest::logs
