#include "analyzer/read/log/dialects/frame_formats.h"

#include "analyzer/read/log/match.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// A program that is not position-independent is loaded at the addresses in its file.
bool is_fixed_address(const FrameText& frame) {
  return frame.address && *frame.address < (1ULL << 31) && !frame.module.empty() &&
         !contains(frame.module, ".so");
}

std::optional<FrameText> mac_frame(std::string_view text) {
  const auto frame = match<R"(^\d+ (\S+) (0x[0-9a-f]{16}) (.+) \+ \d+$)">(text);
  if (!frame) return std::nullopt;
  return FrameText{.function = frame[3], .module = frame[1], .address = frame.number<std::uint64_t>(2)};
}

// Takes the source line or the module off the end of a debugger's frame.
void take_place(std::string_view& text, FrameText& frame) {
  if (const auto module = match<R"((?:^| )\((\S+) ?\+ ?(0x[0-9a-f]+)\)(?: \(BuildId: \w+\))?$)">(text)) {
    frame.module = module[1];
    frame.offset = module.number<std::uint64_t>(2);
    text = text.substr(0, module.begin());
  } else if (const auto place =
                 match<R"x( (?:at (\S+:[\d?]+)|from (\S+)|in "?([/~.][^\s"]+)"?)(?: .{0,200})?$)x">(text);
             place && !contains(place[0], ") at ") && !contains(place[0], ") from ")) {
    frame.place = place[1];
    frame.module = place[2].empty() ? place[3] : place[2];
    text = text.substr(0, place.begin());
  } else if (const auto bare = match<R"( ([\w./~+-]+\.\w+(?::\d+){1,2}|\.{0,2}/[\w./+-]+)$)">(text)) {
    frame.place = bare[1];
    text = text.substr(0, bare.begin());
  }
}

}  // namespace

// A large crash is mostly these, so they take no regular expression.
std::optional<FrameText> symbols_frame(std::string_view text) {
  FrameText frame;
  std::string_view name = text;
  if (const std::size_t bracket = text.find("[0x"); bracket != kNone) {
    if (text.find(']', bracket) != kNone) frame.address = number_in<std::uint64_t>(text.substr(bracket + 1));
    name = trimmed(text.substr(0, bracket));
  } else if (!contains(text, "+0x") || !contains(text, "(")) {
    return contains(text, " + ") ? mac_frame(text) : std::nullopt;
  }
  const std::size_t open = name.find('(');
  frame.module = trimmed(name.substr(0, open));
  if (contains(frame.module, " ") || frame.module.ends_with(':') || contains(frame.module, "="))
    return std::nullopt;
  if (open != kNone) {
    const std::string_view inside = name.substr(open + 1);
    const std::size_t plus = contains(inside, "-0x") ? inside.rfind('-') : inside.rfind('+');
    if (plus == kNone && inside != ")") return std::nullopt;
    if (plus != kNone) frame.function = trimmed(inside.substr(0, plus));
    if (plus != kNone && inside[plus] == '+' && inside.ends_with(')')) {
      (frame.function.empty() ? frame.offset : frame.displacement) =
          number_in<std::uint64_t>(inside.substr(plus + 1));
    }
  }
  if (frame.function.empty() && !frame.offset && is_fixed_address(frame)) frame.offset = frame.address;
  return frame;
}

std::optional<FrameText> debugger_frame(std::string_view text) {
  if (const auto backward =
          match<R"x(^(?:Object "(.*)", at (0x\w+)|Source "(.*)", line \d+), in ?(.*?)(?: \[0x\w+\])?$)x">(
              text))
    return FrameText{backward[4], backward[1], backward[3], std::nullopt, backward.number<std::uint64_t>(2)};
  if (text.starts_with("<signal handler called>")) return FrameText{.function = "<signal handler called>"};

  if (const auto deal = match<R"(^(\S*/\S+): ?(.*))">(text))
    return FrameText{.function = deal[2], .module = deal[1]};

  FrameText frame;
  const auto address = match<R"(^(0x[0-9a-fA-F]+)(?: in(?: |$)| |$))">(text);
  if (address) {
    frame.address = address.number<std::uint64_t>(1);
    text.remove_prefix(address.end());
  }
  const auto arguments = match<R"( \((?:\)(?: |$)|[\w@#.]+=|\.\.\.\)|$))">(text);
  // A string among the arguments may say " at " too.
  std::string_view tail = text;
  if (arguments) {
    const auto last = match<R"(^.*\)(?: const)?( (?:at|from) .*))">(text);
    tail = last ? last[1] : "";
  }
  take_place(tail, frame);
  frame.function = arguments ? text.substr(0, arguments.begin()) : tail;
  if (!address && !arguments && frame.place.empty() && frame.module.empty()) return std::nullopt;
  return frame;
}

}  // namespace inquest::logs
