#include <algorithm>
#include <unordered_map>

#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "pytorch";
// The text of a CUDA error comes between Python's traceback and the C++ frames.
constexpr std::uint64_t kLongestException = 12;

// The frames of a C++ exception, which lie inside those of the Python traceback before them.
class PyTorch {
 public:
  Claim operator()(Line& line, Reports& reports) {
    const auto printed =
        match<R"(^frame #(\d+): (.*?)(?: \+ (0x\w+))?(?: \((0x\w+)(?: in ([^\s)]+))?.*)?$)">(line.text);
    if (!printed || printed[2].starts_with("0x")) return Claim::none;
    FrameText frame{
        .function = printed[2], .module = printed[5], .address = printed.number<std::uint64_t>(4)};
    if (frame.function == "<unknown function>") frame.offset = printed.number<std::uint64_t>(3);
    Report& report = reports.continued_by(kFormat, line, printed.number(1).value_or(0), frame);
    if (report.frames.empty()) {
      report.state = State::exited;
      if (Report* python = reports.latest(kPythonFrames, line);
          python && python->outermost_first && line.origin.line <= python->last_line + kLongestException) {
        report.frames.assign(python->frames.rbegin(), python->frames.rend());
        report.stack_origin = line.origin;
        *python = {.closed = true};
      }
      python_frames_[&report] = static_cast<std::ptrdiff_t>(report.frames.size());
    }
    const std::size_t before = report.frames.size();
    reports.add_frame(report, frame, line.origin);
    if (const auto end = report.frames.end(); report.frames.size() > before)
      std::rotate(end - 1 - python_frames_[&report], end - 1, end);
    return Claim::line;
  }

 private:
  std::unordered_map<const Report*, std::ptrdiff_t> python_frames_;
};

}  // namespace

Dialect pytorch_dialect() {
  return {.triggers = {"frame #", "frame https:", "frame [#"},
          .openers = "Exception raised from",
          .splices = R"(frame #\d+: )",
          .read = PyTorch()};
}

}  // namespace inquest::logs
