#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

// Only the heading has the pid. The frames look like gdb's, which reads them.
class Asan {
 public:
  Claim operator()(Line& line, Reports& reports) {
    const auto error = match<
        R"(ERROR: (?:Address|Memory|Thread|UndefinedBehavior)Sanitizer: (\S+)(?: on (?:unknown )?address (0x\w+))?)">(
        line.text);
    if (!error &&
        !has<
            R"((freed|allocated) by thread \w+.* here:|^Thread \w+ .*created by|^(Direct|Indirect) leak of|is located in stack of)">(
            line.text))
      return Claim::none;
    if (error) failed_ = line.writer;
    Report& report =
        reports.open(kNumberedFrames, {.origin = line.origin, .writer = {.rank = line.writer.rank}},
                     error ? Report::Trace::fault : Report::Trace::bystander);
    if (!line.writer.rank || line.writer.rank == failed_.rank) report.id = failed_;
    if (!error) return Claim::line;
    report.state = State::aborted;
    if (has<"^(SEGV|BUS|FPE|ILL|ABRT)$">(error[1])) report.died_of(signal_in(error[1]));
    if (report.signal) report.fault_address = error.number<std::uint64_t>(2);
    return Claim::line;
  }

 private:
  ProcessId failed_;
};

}  // namespace

Dialect asan_dialect() {
  return {
      .triggers = {"Sanitizer: ", " by thread T", "created by T", "irect leak of", "located in stack of"},
      .openers =
          R"((?:freed|previously allocated|allocated) by thread|SUMMARY: |(?:READ|WRITE) of size|0x\w+ is located)",
      .read = Asan()};
}

}  // namespace inquest::logs
