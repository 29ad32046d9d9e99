#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"
#include "analyzer/read/log/dialects/frame_formats.h"

namespace inquest::logs {
namespace {

// Also lldb; DDT, which numbers its frames downwards, and all that number theirs as gdb does.
class Gdb {
 public:
  Claim operator()(Line& line, Reports& reports) {
    const std::string_view text = line.text;
    if (const auto numbered = match<R"(^(?:\(\S*gdb\) \S+ )?#(\d+) (.*))">(text)) {
      const auto frame = debugger_frame(numbered[2]);
      if (!frame) return Claim::none;
      read_frame(numbered.number(1).value_or(0), *frame, line, reports);
    } else if (const auto lldb = match<
                   R"(frame #(\d+): 0x\w+ ([^`\s]+)`(.*?)(?:\(\w+=.*\))?(?: \+ \d+)?(?: at (\S+).*)?$)">(
                   text)) {
      read_frame(lldb.number(1).value_or(0), {lldb[3], lldb[2], lldb[4]}, line, reports);
    } else if (
        const auto signal = match<
            R"((?:Thread (\d+)(?: ".*")? received|Program received|Program terminated with) signal (\w+),)">(
            text)) {
      failed_thread_ = signal.number(1).value_or(1);
      // An interrupt is how people look at a job that hangs.
      const auto fatal = signal_in(signal[2]);
      Report& report = reports.open(kNumberedFrames, line);
      if (fatal != SIGINT && fatal != SIGSTOP && fatal != SIGTRAP) report.died_of(fatal);
      stopped_at_ = line.origin.line;
    } else if (const auto thread =
                   match<R"(^Thread (\d+) \((?:Thread|LWP|process) (?:0x\w+ \(LWP )?(\d*))">(text)) {
      // The report of the signal must not take the first thread that is listed.
      if (Report* signalled = reports.latest(kNumberedFrames, line)) signalled->closed = true;
      const bool failed = thread.number(1) == failed_thread_;
      reports.open(kNumberedFrames, line, failed ? Report::Trace::fault : Report::Trace::bystander).tid =
          thread.number<std::int64_t>(2);
    } else if (const auto frame = stopping_place(line)) {
      read_frame(0, *frame, line, reports);
    } else {
      return Claim::none;
    }
    return Claim::block;
  }

 private:
  // After a signal gdb shows the innermost frame without its number, perhaps once it has switched threads.
  std::optional<FrameText> stopping_place(const Line& line) {
    if (!stopped_at_ || line.origin.line > *stopped_at_ + 3 ||
        !has<R"(^(0x[0-9a-f]+ in \S|[\w:~]+ \(.*\) (at|from) \S+$))">(line.text))
      return std::nullopt;
    stopped_at_.reset();
    return debugger_frame(line.text);
  }

  static void read_frame(int number, const FrameText& frame, const Line& line, Reports& reports) {
    // gdb shows the innermost frame when it loads a core, and again in the backtrace.
    const Report* last = reports.latest(kNumberedFrames, line);
    if (number == 0 && last && last->frames.size() == 1 && last->trace != Report::Trace::handler &&
        last->frames[0] == reports.stacks().intern(frame, line.origin))
      return;
    Report& report = reports.continued_by(kNumberedFrames, line, number, frame);
    reports.add_frame(report, frame, line.origin);
    if (report.trace == Report::Trace::bystander && !report.id.pid &&
        has<"^(<signal handler|(__GI_)?abort$)">(frame.function))
      report.trace = Report::Trace::fault;
    if (const auto foam = match<R"(^Foam::sig(Fpe|Segv)::sig)">(frame.function)) {
      report.trace = Report::Trace::handler;
      report.died_of(foam[1] == "Fpe" ? SIGFPE : SIGSEGV);
    }
  }

  int failed_thread_ = 1;
  std::optional<std::uint64_t> stopped_at_;
};

}  // namespace

Dialect gdb_dialect() {
  return {
      .triggers = {"received signal",
                   "terminated with signal",
                   " (Thread 0x",
                   " (LWP ",
                   ") at ",
                   ") from ",
                   " in ??",
                   "0 0x",
                   "1 0x",
                   "2 0x",
                   "3 0x",
                   "4 0x",
                   "5 0x",
                   "6 0x",
                   "7 0x",
                   "8 0x",
                   "9 0x",
                   " 0x0000",
                   "Object \"",
                   "Source \"",
                   "Foam::",
                   "frame #",
                   "#0  /",
                   "#0  ./"},
      .openers =
          R"(#\d+(?: |$)|\(\S*gdb\)|Thread \d+ [("]|Program terminated with|\[(?:New|Switching to) Thread|)"
          R"(0x[0-9a-f]{16} in |[\w:~]+ \(\w+=.*\) at \S+$)",
      .splices = R"(\B#\d+ +(?:0x[0-9a-f]{6,} |<signal handler|[\w:]+ \((?:\) |\w+=)))",
      .read = Gdb()};
}

}  // namespace inquest::logs
