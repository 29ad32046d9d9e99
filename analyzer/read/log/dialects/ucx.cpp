#include <csignal>
#include <unordered_map>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/frame_formats.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "ucx";

std::optional<int> code_of(std::string_view cause) {
  constexpr auto kCodes = std::to_array<std::pair<std::string_view, int>>({
      {"address not mapped", SEGV_MAPERR},
      {"invalid permissions", SEGV_ACCERR},
      {"invalid address alignment", BUS_ADRALN},
      {"nonexistent physical", BUS_ADRERR},
      {"integer divide", FPE_INTDIV},
      {"floating-point divide", FPE_FLTDIV},
      {"floating-point overflow", FPE_FLTOVF},
      {"floating-point invalid", FPE_FLTINV},
      {"illegal opcode", ILL_ILLOPC},
      {"illegal operand", ILL_ILLOPN},
      {"Sent by the kernel", SI_KERNEL},
      {"tkill(2)", SI_TKILL},
      {"kill(2) or raise", SI_USER},
  });
  for (const auto& [text, code] : kCodes) {
    if (contains(cause, text)) return code;
  }
  return std::nullopt;
}

// With libbfd UCX prints " 3 0x000000000218512c poll()  file.c:186".
std::optional<FrameText> frame_in(std::string_view text) {
  if (!text.starts_with("0x")) return symbols_frame(text);
  const auto frame = match<R"(^0x[0-9a-f]{16} (.*?)(?:\(\)(?: (\S*:\d+))?)?$)">(text);
  return frame ? std::optional(FrameText{.function = frame[1], .place = frame[2]}) : std::nullopt;
}

// A backtrace has no labels. Only the thread ID in its heading ties it to a process.
class Ucx {
 public:
  Claim operator()(Line& line, Reports& reports) {
    const std::string_view text = line.text;
    if (contains(text, "Caught signal ") && read_signal(line, reports))
      return text.starts_with("Caught") ? Claim::block : Claim::none;
    if (line.tid && !by_thread_.contains(*line.tid) && !reports.overflowed())
      by_thread_[*line.tid] = &reports.notice(line.writer, line);
    if (text.starts_with("==== backtrace")) {
      start_trace(line, reports);
      return Claim::block;
    }
    const auto number = number_in(text);
    const std::size_t gap = text.find_first_not_of("0123456789");
    const auto frame = number && gap <= 3 && text[gap] == ' ' ? frame_in(text.substr(gap + 1)) : std::nullopt;
    if (!frame) return Claim::none;
    Report& report = reports.continued_by(kFormat, line, *number, *frame);
    const bool lacks_heading = report.origin.line == line.origin.line && report.frames.empty();
    if (lacks_heading) report.trace = Report::Trace::handler;
    reports.add_frame(report, *frame, line.origin);
    if (frame->function.starts_with("ucs_fatal_error")) report.died_of(SIGABRT);
    return Claim::block;
  }

 private:
  bool read_signal(const Line& line, Reports& reports) {
    const std::string_view text = line.text;
    const auto signal = match<R"(Caught signal (\d+) \()">(text);
    if (!signal) return false;
    Report& report = reports.notice(line.writer, line).died_of(signal.number(1));
    report.signal_code = code_of(text);
    if (const auto address = match<R"(at address (0x[0-9a-f]+|\(nil\))\))">(text))
      report.fault_address = address.number<std::uint64_t>(1).value_or(0);
    if (line.tid && !reports.overflowed()) by_thread_[*line.tid] = &report;
    untraced_ = &report;
    return true;
  }

  void start_trace(const Line& line, Reports& reports) {
    const auto tid = match<R"(tid: ?(\d+))">(line.text).number<std::int64_t>(1);
    const auto known = tid ? by_thread_.find(*tid) : by_thread_.end();
    const Report* cause = known != by_thread_.end() ? known->second : untraced_;
    if (known == by_thread_.end() && cause && tid && cause->id.pid) cause = nullptr;
    if (cause == untraced_) untraced_ = nullptr;
    Report& report = reports.open(kFormat, line);
    if (cause && cause->run == report.run && (!line.writer.rank || line.writer.rank == cause->id.rank))
      report = *cause;
    // Without the line before it, the trace is most likely a signal's.
    if (report.signal || !cause) report.trace = Report::Trace::handler;
    report.tid = tid;
  }

  std::unordered_map<std::int64_t, const Report*> by_thread_;
  const Report* untraced_ = nullptr;
};

}  // namespace

Dialect ucx_dialect() {
  return {.triggers = {"Caught signal ", "==== backtrace", ") [0x", " 0x0000"},
          .openers = R"(\d+ +(?:\S+\(\S*\) ?\[0x|\S*/\S+\(|\[0x|0x[0-9a-f]{16} )|Caught signal \d|={20})",
          .splices = R"(==== backtrace| \d{1,2} +(?:\.?/\S+\(\S*\) \[0x|0x[0-9a-f]{16} \S+\(\) ))",
          .read = Ucx(),
          .reads_labelled = true};
}

}  // namespace inquest::logs
