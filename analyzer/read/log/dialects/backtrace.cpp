#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/frame_formats.h"

namespace inquest::logs {
namespace {

// Frames of one trace stand close together.
constexpr std::uint64_t kWidestGap = 8;

// Kokkos and Charm++ demangle the names and leave out the modules.
std::optional<FrameText> demangled_frame(std::string_view text) {
  if (const auto kokkos = match<R"(^\[0x[0-9a-f]+\] (.+))">(text)) return FrameText{.function = kokkos[1]};
  const auto frame = match<
      R"(^(?:\[\d+:\d+\] )?(?:([A-Za-z_][\w:~]*(?:[<(].*[)>](?: const)?)?)(?:\+0x\w+)? )?\[0x[0-9a-f]+\]$)">(
      text);
  return frame ? std::optional(FrameText{.function = frame[1]}) : std::nullopt;
}

// A trace that is pasted from a file of its own has no heading to say that a signal handler printed it.
void note_handler(std::string_view function, Report& report) {
  if (contains(function, "BLBackTrace") && contains(function, "handler"))
    report.trace = Report::Trace::handler;
}

// What any program prints with backtrace_symbols: glibc, MPICH, PSM, AMReX, Kokkos.
class Backtrace {
 public:
  Claim operator()(Line& line, Reports& reports) {
    std::string_view text = line.text;
    if (has<R"(^\*\*\* (Error in `|glibc detected|.* detected \*\*\*))">(text)) {
      reports.open(kPlainFrames, line).died_of(SIGABRT);
      return Claim::block;
    }
    const auto numbered = match<R"(^(?:\[bt\]:? ?)?(?:#|\(|\[ ?|frame )?(\d+)[\]):]* )">(text);
    if (numbered) text.remove_prefix(numbered.end());
    const bool demangled =
        text.starts_with("[0x") ? contains(text, "] ") : !contains(text, "/") && contains(text, "::");
    auto frame = demangled ? std::nullopt : symbols_frame(text);
    if (!frame) frame = demangled_frame(text);
    if (!frame) return read_source_line(line, reports);

    const FrameId id = reports.stacks().intern(*frame, line.origin);
    const auto number = numbered ? numbered.number(1) : line.writer.rank;
    Report& report = report_for(id, line, reports);
    report.last_number = number.value_or(-1);
    reports.add_frame(report, id, frame->address, line.origin);
    note_handler(frame->function, report);
    report.closed = frame->function == "_start" || frame->function == "clone";
    last_ = &report;
    return Claim::block;
  }

 private:
  // AMReX follows each frame with what addr2line says of it.
  Claim read_source_line(const Line& line, Reports& reports) {
    if (!last_ || last_->frames.empty() || last_->last_line + 1 != line.origin.line) return Claim::none;
    auto source = match<R"(^(\S.*) at (\S+\.\w+:\d+|\?\?:[\d?]+)(?: \(discriminator \d+\))?$)">(line.text);
    // With eu-addr2line the name has a line to itself, which may have been joined to the next.
    if (!source) source = match<R"(^([\w~]+::\S*\(.*\))(?: const)?(?: inlined at .*| (/\S+))?$)">(line.text);
    if (!source || has<R"(^[\w-]+:? [a-z]+ )">(source[1])) return Claim::none;
    last_->frames.back() = reports.stacks().amend(last_->frames.back(),
                                                  {.function = source[1], .place = source[2]}, line.origin);
    note_handler(source[1], *last_);
    return Claim::block;
  }

  Report& report_for(FrameId frame, Line& line, Reports& reports) {
    // A frame's number looks like a rank's label, but ranks would all start with the same frame.
    const bool follows = last_ && !last_->frames.empty() && last_->last_line + kWidestGap >= line.origin.line;
    if (follows && line.writer.rank == last_->last_number + 1 && !line.writer.pid &&
        last_->frames[0] != frame && (!last_->id.rank || last_->frames.size() == 1)) {
      last_->id.rank.reset();
      line.writer.rank.reset();
      return *last_;
    }
    Report* report = reports.latest(kPlainFrames, line);
    const bool goes_on = report && (report->frames.empty() || line.labelled ||
                                    report->last_line + kWidestGap >= line.origin.line);
    return goes_on ? *report : reports.open(kPlainFrames, line);
  }

  Report* last_ = nullptr;
};

}  // namespace

Dialect backtrace_dialect() {
  return {
      .triggers = {")[0x", " [0x", "[0x4", "[0x5", "[0x7", "[0x2", "(+0x", "*** Error in `", " detected ***"},
      .openers = R"(\S+\(\S*\+0x\w+\) ?\[0x|======= )",
      .read = Backtrace()};
}

}  // namespace inquest::logs
