#include <algorithm>
#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

using Trace = Report::Trace;

Report& open_traceback(const Line& line, Reports& reports) {
  Report& report = reports.open(kPythonFrames, line, Trace::script);
  report.outermost_first = true;
  report.state = State::exited;
  return report;
}

// Ranks without labels print the same traceback into each other. `last_number` counts the copies that have
// started and not ended, less one.
void start_traceback(const Line& line, Reports& reports) {
  Report* report = reports.latest(kPythonFrames, line);
  const bool joins =
      report && report->outermost_first && report->last_number >= 0 && report->frames.size() < 64;
  (joins ? *report : open_traceback(line, reports)).last_number++;
}

void read_frame(const Match& text, bool outermost_first, const Line& line, Reports& reports) {
  Report* report = reports.latest(kPythonFrames, line);
  if (!report || report->outermost_first != outermost_first || (outermost_first && report->last_number < 0)) {
    report =
        outermost_first ? &open_traceback(line, reports) : &reports.open(kPythonFrames, line, Trace::script);
    report->last_number = 0;
  }
  const std::string place = std::string(text[1]).append(":").append(text[2]);
  const FrameId frame = reports.stacks().intern({.function = text[3], .place = place}, line.origin);
  if (report->last_number <= 0 || std::ranges::count(report->frames, frame) == 0)
    reports.add_frame(*report, frame, std::nullopt, line.origin);
}

// faulthandler lists every thread, and marks the one that failed.
bool read_faulthandler(const Line& line, Reports& reports) {
  if (const auto fatal = match<"Python error: (.*)">(line.text)) {
    reports.notice(line.writer, line).died_of(signal_in(fatal[1]).value_or(SIGABRT));
    return true;
  }
  const auto thread = match<R"(^(Thread|Current thread|Stack) .*\(most recent call first\))">(line.text);
  if (thread) reports.open(kPythonFrames, line, thread[1] == "Thread" ? Trace::bystander : Trace::script);
  return static_cast<bool>(thread);
}

Claim read(Line& line, Reports& reports) {
  const std::string_view text = line.text;
  if (const auto frame = match<R"x(File "([^"]+)", line (\d+),? in ([^\s,]+))x">(text)) {
    read_frame(frame, contains(frame[0], ", in "), line, reports);
  } else if (const auto pytest = match<R"(^(\S+\.pyx?):(\d+): in (\S+)$)">(text)) {
    read_frame(pytest, true, line, reports);
  } else if (const auto framed = match<R"(^(?:File|\xe2\x94\x82) (\S+\.pyx?):(\d+),? in ([\w.<>]+))">(text)) {
    // As IPython and Rich print it.
    read_frame(framed, true, line, reports);
  } else if (contains(text, "Traceback (most recent call last)")) {
    start_traceback(line, reports);
  } else if (has<R"(^(E )?[\w.]*(Error|Exception|Interrupt|Exit)\b(:|$))">(text)) {
    Report* report = reports.latest(kPythonFrames, line);
    if (!report || !report->outermost_first) return Claim::none;
    report->last_number = std::max(-1, report->last_number - 1);
    report->last_line = line.origin.line;
    // That traceback is the launcher's.
    if (has<"^[\\w.]*(ChildFailedError|SignalException|ProcessExitedException)">(text))
      *report = {.closed = true};
    return Claim::none;
  } else if (!read_faulthandler(line, reports)) {
    return Claim::none;
  }
  return Claim::block;
}

}  // namespace

Dialect python_dialect() {
  return {
      .triggers = {"(most recent call ", "\", line ", "Python error: ", ".py:", ".pyx:"},
      .openers =
          R"([\w.]*(?:Error|Exception|Interrupt):|[\w.]+\.\w+Error$|Fatal Python error|(?:Current t|T)hread 0x|\S+\.py:\d+: |During handling of|The above exception)",
      .splices = R"(Traceback \(most recent|File "[^"]+", line \d)",
      .read = read};
}

}  // namespace inquest::logs
