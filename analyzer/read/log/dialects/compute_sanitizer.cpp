#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "compute-sanitizer";

std::optional<FrameText> host_frame(std::string_view text) {
  // cuda-memcheck: "/lib64/libcuda.so.1 (cuInit + 0x178) [0x2d14a8]"
  if (const auto old = match<R"(^(\S*/\S+)(?: \((.*) \+ 0x\w+\))?(?: \[(0x\w+)\])?$)">(text))
    return FrameText{.function = old[2], .module = old[1], .offset = old.number<std::uint64_t>(3)};
  const auto frame = match<R"(^(.*?)(?: in (\S+:\d+))? ?\[(0x\w+)\](?: in (\S+))?$)">(text);
  if (!frame) return std::nullopt;
  return FrameText{frame[1], frame[4], frame[2], frame.number<std::uint64_t>(3)};
}

std::optional<FrameText> device_frame(std::string_view text) {
  if (const auto old = match<R"(^0x\w+ in (?:(\S+:\d+):)?(.+))">(text))
    return FrameText{.function = old[2], .place = old[1]};
  if (const auto frame = match<R"(^(.+?)\+0x\w+(?: in (\S+))?)">(text))
    return FrameText{.function = frame[1], .place = frame[2]};
  const auto old = match<R"(^(?:(\S+:\d+):)?(.+?) (?:\(.* : 0x\w+\)|\[0x\w+\]))">(text);
  return old ? std::optional(FrameText{.function = old[2], .place = old[1]}) : std::nullopt;
}

Claim read(Line& line, Reports& reports) {
  const auto tool = match<R"(^========= (.*))">(line.text);
  if (!tool) return Claim::none;
  const std::string_view text = tool[1];
  const auto report = [&]() -> Report& {
    return reports.latest_or_open(kFormat, line, Report::Trace::remark);
  };
  if (const auto printed = match<R"(^(?:(Host) Frame: ?|Device Frame: ?|at )(.*))">(text)) {
    const auto frame = printed[1].empty() ? device_frame(printed[2]) : host_frame(printed[2]);
    if (frame) reports.add_frame(report(), *frame, line.origin);
  } else if (const auto module = match<R"(^in (\S+)$)">(text); module && !report().frames.empty()) {
    // Some versions put a frame's module on a line of its own.
    report().frames.back() =
        reports.stacks().amend(report().frames.back(), {.module = module[1]}, line.origin);
  } else if (has<R"(^(Invalid __|Misaligned|Illegal instruction|Stack overflow|Barrier error))">(text)) {
    reports.prove("job.uses_gpu", true, line);
    reports.open(kFormat, line, Report::Trace::error);
  } else if (has<R"(^(Program hit|Uninitialized|Leaked|Race reported|Warning|Error))">(text)) {
    reports.open(kFormat, line, Report::Trace::remark);
  }
  return Claim::line;
}

}  // namespace

Dialect compute_sanitizer_dialect() {
  return {.triggers = {"========= "}, .openers = "========= ", .splices = " ========= ", .read = read};
}

}  // namespace inquest::logs
