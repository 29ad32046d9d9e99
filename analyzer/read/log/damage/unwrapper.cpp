#include "analyzer/read/log/damage/unwrapper.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "analyzer/read/log/damage/labels.h"
#include "analyzer/read/log/match.h"
#include "analyzer/read/log/prose.h"

namespace inquest::logs {
namespace {

bool is_numbered_frame(std::string_view text) {
  text = trimmed(text);
  return text.starts_with('#') && has<R"(^#\d+\b)">(text);
}

// Mail programs wrap between these columns.
constexpr std::size_t kNarrowest = 66;
constexpr std::size_t kWidest = 82;
constexpr std::size_t kMostParts = 40;

std::string_view first_word(std::string_view text) {
  return text.substr(0, text.find(' '));
}

bool is_open(std::string_view text, char opening, char closing) {
  return std::ranges::count(text, opening) > std::ranges::count(text, closing);
}

// Too wide for a mail, although it could have been broken.
bool is_unwrapped(std::string_view text) {
  text = trimmed(text);
  return text.size() > kWidest && contains(text, " ");
}

bool starts_remark(std::string_view text) {
  return has<R"(^(I |I'|My |Any |Thanks|Thank you|(Can|Could) (you|any|some)|Does ))">(text);
}

// gdb breaks its own frames, whatever the width.
bool continues_frame(std::string_view held, std::string_view text) {
  if (!is_numbered_frame(held) || is_numbered_frame(text) || trimmed(text).starts_with('#')) return false;
  return has<R"(^\s*(at |from |at$|from$|\(at\b|\(\)|\(\w+=))">(text) ||
         has<R"((^#\d+( +0x\w+)?| in| at| from|,)$)">(held) || is_open(held, '(', ')') ||
         is_open(held, '<', '>');
}

}  // namespace

void Unwrapper::measure(std::string_view sample) {
  std::map<std::size_t, int> widths;
  while (!sample.empty()) {
    std::string_view line = sample.substr(0, sample.find('\n'));
    sample.remove_prefix(std::min(sample.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    const bool is_drawing =
        line.ends_with('|') || line.ends_with("-+") || line.ends_with("---") || line.ends_with("===");
    widths[line.size()] += is_drawing ? 0 : 1;
  }
  if (widths.empty()) return;
  const auto [widest, full] = *widths.rbegin();
  if (widest < 60 || widest > 240) return;
  int nearly_full = 0;
  for (auto width = widths.lower_bound(widest - 10); width->first < widest; ++width)
    nearly_full += width->second;
  // Wrapping at words spreads the widths; a terminal cuts all long lines at the same column.
  const bool usual = widest == 72 || widest == 80 || widest == 100 || widest == 120 || widest == 132;
  if (!usual && widest > kWidest) return;
  widest_ = widest;
  cuts_words_ = usual && (widest < 80 ? full >= 2 && full > nearly_full : full > nearly_full / 3);
}

bool Unwrapper::starts_line(std::string_view text) const {
  Line line;
  read_labels(text, line);
  if (line.writer.pid) return true;
  // A time or a number may just as well be part of a sentence.
  if (line.labelled && has<R"((?i) (at|on|since|until)$)">(held_.text)) return false;
  if (line.labelled) return !is_open(held_.text, '[', ']') && !is_open(held_.text, '(', ')');
  // A frame's number or a list of tasks is not the end of a line.
  if (has<R"(((^|\]) *\d+:?|tasks? [\d,-]+:)$)">(held_.text)) return false;
  if (has<"^[-=*#_~]{4,} *$">(text) || RE2::PartialMatch(text, openers_)) return true;
  // Prompts, commands, tables and lists of settings.
  if (has<R"(^(\$ ?\w|[%#+] |\S*[\w\]]\$ |\[\S+ \S+\][$#]|\S+@\S+[$#]|export |module |mca:|[|+][-= ]|```|\d+\) |\.\.\.$))">(
          text))
    return true;
  return has<R"(^(\S*/)?(mpirun|mpiexec|srun|jsrun)\S* +-)">(text) ||
         (has<R"(^[A-Z_][A-Z0-9_a-z]*=)">(text) && has<R"(^(export |declare -x )?\w+=\S*$)">(held_.text));
}

bool Unwrapper::is_full_before(Quoted line) const {
  const std::string_view last = std::string_view(held_.text).substr(last_start_);
  if (is_unwrapped(last) || is_unwrapped(line.text)) return false;
  return last_width_ + 1 + first_word(line.text).size() > kNarrowest;
}

std::optional<std::string_view> Unwrapper::joint(Quoted line, std::size_t width) const {
  if (held_.text.empty() || held_.seams.size() >= kMostParts || line.depth > depth_) return std::nullopt;
  const std::string_view held = held_.text;
  const std::string_view text = line.text;
  const bool at_edge = last_width_ == widest_ && width <= widest_;
  if (text[0] == '[' && find_process_label(text) == 0) return std::nullopt;
  const std::string_view last_word = held.substr(held.rfind(' ') + 1);
  // The rest of a frame's path looks like a frame.
  if (at_edge && contains(last_word, "/") && !contains(last_word, "[0x") && contains(first_word(text), "+0x"))
    return "";
  if (at_edge && cuts_words_ && (text[0] == ' ' || !starts_line(text))) return "";
  if (continues_frame(trimmed(held), text) && !starts_line(trimmed(text)) && !starts_remark(text)) return " ";
  if (text[0] == ' ' || text[0] == '\t' || !is_full_before(line)) return std::nullopt;

  if (is_rule(held) || held.ends_with("====")) return std::nullopt;
  if (at_edge && last_word.size() + first_word(text).size() > widest_ && !last_word.ends_with(']') &&
      !starts_line(text))
    return "";
  if (has<R"(\w\w-$)">(last_word) && std::isalnum(static_cast<unsigned char>(text[0]))) return "";
  if (sounds_personal(held.substr(last_start_ > 200 ? last_start_ - 200 : 0)) && !has<R"(^\S*\[)">(held)) {
    if (trimmed(held).ends_with(':')) return std::nullopt;
  } else if (starts_remark(text)) {
    return std::nullopt;
  }
  return starts_line(text) ? std::nullopt : std::optional(" ");
}

void Unwrapper::add(Quoted line, std::size_t width, Origin origin) {
  if (trimmed(line.text).empty()) {
    if (!held_.text.empty() && line.depth > 1 && !blank_) {
      blank_ = origin;
      return;
    }
    flush();
    return take_({.origin = origin});
  }
  // Wrapping a quoted line again leaves its marks alone on a line, before a long word with fewer of them.
  if (blank_ && line.depth >= depth_) flush();
  blank_.reset();
  if (const auto separator = joint(line, width)) {
    last_start_ = held_.text.size() + separator->size();
    held_.append(*separator, line.text, origin.line);
    // The overflow of a second wrapping is short, but the line that it came from was full.
    const bool is_overflow = line.depth < depth_ || (line.recovered && !contains(line.text, " "));
    last_width_ = is_overflow ? last_width_ + width : width;
    return;
  }
  flush();
  held_ = Line{std::string(line.text), origin};
  depth_ = line.depth;
  last_start_ = 0;
  last_width_ = width;
}

void Unwrapper::flush() {
  if (!held_.text.empty()) take_(std::exchange(held_, {}));
  if (blank_) take_({.origin = *blank_});
  blank_.reset();
}

}  // namespace inquest::logs
