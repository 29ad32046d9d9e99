#include "analyzer/read/log/damage/markup.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analyzer/read/log/damage/labels.h"
#include "analyzer/read/log/match.h"

namespace inquest::logs {
namespace {

using Replacement = std::pair<std::string_view, std::string_view>;

// A blog turns three hyphens into an em dash and two into an en dash.
constexpr auto kReplacements = std::to_array<Replacement>({
    {"&lt;", "<"},
    {"&gt;", ">"},
    {"&amp;", "&"},
    {"&quot;", "\""},
    {"&apos;", "'"},
    {"&nbsp;", " "},
    {"\u00a0", " "},
    {"\u202f", " "},
    {"\u2018", "'"},
    {"\u2019", "'"},
    {"\u201c", "\""},
    {"\u201d", "\""},
    {"\u2013", "--"},
    {"\u2212", "-"},
    {"\u2014", "---"},
    {"\u2026", "..."},
    {"\u200b", ""},
    {"\ufeff", ""},
});

// The length of the markup at the start of a text, and what it stands for.
std::pair<std::size_t, std::string> markup_at(std::string_view text) {
  for (const auto& [from, to] : kReplacements) {
    if (text.starts_with(from)) return {from.size(), std::string(to)};
  }
  if (text.starts_with("&#")) {
    const auto entity = match<R"(^&#(x[0-9a-fA-F]{1,2}|\d{1,3});)">(text);
    const int code = entity ? number_in("0" + std::string(entity[1])).value_or(0) : 0;
    if (code == 160 || (code >= ' ' && code <= '~'))
      return {entity.end(), std::string(1, code == 160 ? ' ' : static_cast<char>(code))};
  }
  if (static_cast<unsigned char>(text[0]) < ' ' && text[0] != '\t') return {1, ""};
  return {1, std::string(1, text[0])};
}

bool has_suspect_byte(std::string_view text) {
  static constexpr auto kSuspect = [] {
    std::array<bool, 256> suspect{};
    for (int byte = 0; byte < 256; ++byte)
      suspect[byte] = byte < ' ' || byte > 127 || byte == '&' || byte == '^' || byte == '<';
    return suspect;
  }();
  return std::ranges::any_of(text, [](unsigned char byte) { return kSuspect[byte]; });
}

// Markdown's marks for bold and for code, at the ends of a line or of a passage. Programs print three
// asterisks, and quote names in pairs of backticks or between a backtick and an apostrophe.
std::string_view without_emphasis(std::string_view text) {
  if (text.size() < 3 ||
      (text.front() != '*' && text.front() != '`' && text.back() != '*' && text.back() != '`') ||
      is_fence(text))
    return text;
  if (const auto bold = match<R"(^\*\*(.+)\*\*$)">(text); bold && !has<R"(^\*+( |$)|^ )">(bold[1]))
    return bold[1];
  if (has<R"(^\*\*[^* ])">(text)) text.remove_prefix(2);
  if (has<R"([^* ]\*\*$)">(text)) text.remove_suffix(2);

  const std::size_t begin = text.find_first_not_of('`');
  if (begin == std::string_view::npos) return text;
  const std::string_view inner = text.substr(begin, text.find_last_not_of('`') + 1 - begin);
  return std::ranges::count(inner, '`') % 2 == 0 ? inner : text;
}

}  // namespace

std::string without_markup(std::string_view text) {
  text = without_emphasis(text);
  std::string plain(text);
  // GitHub takes a frame's number for an issue's, and a copy of the page has the link.
  if (contains(text, "/issues/") || contains(text, "/pull/")) {
    RE2::Replace(
        &plain,
        compiled<
            R"((?:\[#\d+\]\()?https://github\.com/[\w.-]+/[\w.-]+/(?:issues|pull)/(\d{1,3})\)?(: | +0x| +[\w:]+ ?\())">(),
        R"(#\1\2)");
  }
  if (!has_suspect_byte(text) && !contains(text, "[0m")) return plain;

  // Pasting often loses the escape byte, or spells it out.
  if (text.find('\x1b') != std::string_view::npos || contains(text, "[0m") || contains(text, "^[")) {
    RE2::GlobalReplace(&plain,
                       compiled<R"((?:\x1b|\^\[)(?:\[[0-9;?]*[ -/]*[@-~]|\][^\x07]*\x07|\(B)|)"
                                R"((?:\\033|\\x1b|\\e|#033|\xef\xbf\xbd)?\[\d{1,2}(?:;\d{1,3})*m)">(),
                       "");
  }
  if (contains(text, "<"))
    RE2::GlobalReplace(&plain, compiled<R"(</?(?:pre|code|details|summary|blockquote)>|<br ?/?>$)">(), "");
  std::string result;
  for (std::string_view rest = plain; !rest.empty();) {
    if (static_cast<signed char>(rest[0]) >= ' ' && rest[0] != '&') {
      result += rest[0];
      rest.remove_prefix(1);
      continue;
    }
    const auto [length, meaning] = markup_at(rest);
    result += meaning;
    rest.remove_prefix(length);
  }
  return result;
}

std::optional<std::string> with_lost_hash(std::string_view text) {
  if (!contains(text, " 0x") && !contains(text, ") at ")) return std::nullopt;
  Line unused;
  const std::size_t labels = read_labels(text, unused);
  const std::string_view frame = trimmed(text.substr(labels));
  if (!has<R"(^\d{1,3} +(0x[0-9a-fA-F]{6,16}( in( |$)|$)|[\w:~]+ \(.*\) at \S+:\d+$))">(frame))
    return std::nullopt;
  return std::string(text.substr(0, labels)).append("#").append(frame);
}

bool is_fence(std::string_view text) {
  text = trimmed(text);
  return (text.starts_with("```") || text.starts_with("~~~")) && has<R"(^(```+|~~~) ?[\w+-]*$)">(text);
}

}  // namespace inquest::logs
