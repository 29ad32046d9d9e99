#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "petsc";

Claim read(Line& line, Reports& reports) {
  const auto message = match<R"(^PETSC ERROR: ?(.*))">(line.text);
  if (!message) return Claim::none;
  const auto report = [&]() -> Report& {
    return reports.latest_or_open(kFormat, line, Report::Trace::script);
  };
  if (const auto caught = match<R"(^Caught signal number (\d+))">(message[1])) {
    report().died_of(caught.number(1));
  } else if (contains(message[1], "- Error Message")) {
    if (!report().signal) report().state = State::exited;
  } else if (const auto frame = match<
                 R"(^(?:#\d+ |\[\d+\] )?(\S+?)(?:\(\))? (?:at (\S+:\d+)|line (\d+) (?:in )?(\S+\.\w+))$)">(
                 message[1])) {
    const std::string place =
        frame[2].empty() ? std::string(frame[4]).append(":").append(frame[3]) : std::string(frame[2]);
    reports.add_frame(report(), {.function = frame[1], .place = place}, line.origin);
  }
  return Claim::line;
}

}  // namespace

Dialect petsc_dialect() {
  return {.triggers = {"PETSC ERROR:"}, .read = read};
}

}  // namespace inquest::logs
