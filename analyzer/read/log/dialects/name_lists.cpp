#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "names";

// Frames whose shape tells who printed them: Boost.Stacktrace, Charm++ and the JVM.
std::optional<FrameText> marked_frame(std::string_view text) {
  if (const auto boost = match<R"(^\d+# (?:0x[0-9A-F]+|(.+?))(?: in (\S+)| at (\S+:\d+))?$)">(text))
    return FrameText{boost[1], boost[2], boost[3]};
  if (const auto charm = match<R"(^\[\d+:\d+\] (\S+) 0x[0-9a-f]+(?: (.*))?$)">(text))
    return FrameText{.function = charm[2], .module = charm[1]};
  if (const auto java = match<R"(^[CV] \[(\S+)\+0x\w+\](?: (.*)\+0x\w+)?$)">(text))
    return FrameText{.function = java[2], .module = java[1]};
  return std::nullopt;
}

// Traces that are little more than demangled names. Those of libMesh and TensorFlow are known only by
// their headings.
class NameLists {
 public:
  Claim operator()(Line& line, Reports& reports) {
    if (has<R"(^(Stack frames: \d+$|\*\*\* Begin stack trace))">(line.text)) {
      headed_ = &reports.open(kFormat, line);
      return Claim::block;
    }
    if (const auto frame = marked_frame(line.text)) {
      if (has<R"(^(0#|\[\d+:0\]) )">(line.text)) reports.open(kFormat, line);
      reports.add_frame(reports.latest_or_open(kFormat, line), *frame, line.origin);
      return Claim::block;
    }
    if (line.text.ends_with("Stack Traceback:")) return Claim::block;
    return headed_ ? read_name(line, reports) : Claim::none;
  }

 private:
  Claim read_name(Line& line, Reports& reports) {
    // A frame's number looks like a rank's label.
    const bool numbered = !headed_->id.rank && line.writer.rank == std::ssize(headed_->frames);
    const auto name =
        match<R"(^(?:\d+: )?(?:\S+\(\S*\) \[0x\w+\]|((?:\w+ )?[\w~]+::\S.*|\w+(?:\(.*\))?))$)">(line.text);
    if (!name) {
      if (!headed_->frames.empty() && !line.text.empty()) headed_ = nullptr;
      return Claim::none;
    }
    if (numbered) line.writer.rank.reset();
    reports.add_frame(*headed_, {.function = name[1]}, line.origin);
    return Claim::block;
  }

  Report* headed_ = nullptr;
};

}  // namespace

Dialect name_lists_dialect() {
  return {.triggers = {"Stack frames: ", "Begin stack trace", "0# ", "1# ", "2# ",
                       "Stack Traceback:", "C [lib", "V [lib"},
          .openers = R"(\d+# |\[\d+:\d+\] \S+ 0x|[CV] +\[lib|Stack frames: )",
          .read = NameLists()};
}

}  // namespace inquest::logs
