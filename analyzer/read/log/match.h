#pragma once

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "analyzer/case/ascii.h"

namespace inquest::logs {

// Decimal, or hexadecimal after 0x. What follows the digits is ignored.
template <typename Number = int>
std::optional<Number> number_in(std::string_view text) {
  const bool hex = text.starts_with("0x");
  if (hex) text.remove_prefix(2);
  Number value{};
  const auto result = std::from_chars(text.begin(), text.end(), value, hex ? 16 : 10);
  return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

// The first match of a pattern in a text, which must outlive it.
class Match {
 public:
  Match() = default;
  Match(const RE2& pattern, std::string_view text)
      : text_(text),
        found_(pattern.Match(text, 0, text.size(), RE2::UNANCHORED, groups_.data(),
                             pattern.NumberOfCapturingGroups() + 1)) {}

  explicit operator bool() const { return found_; }
  // Empty if the group took no part.
  std::string_view operator[](std::size_t group) const {
    return {groups_.at(group).data(), groups_.at(group).size()};
  }
  template <typename Number = int>
  [[nodiscard]] std::optional<Number> number(std::size_t group) const {
    return number_in<Number>((*this)[group]);
  }
  [[nodiscard]] std::size_t begin() const { return groups_[0].data() - text_.data(); }
  [[nodiscard]] std::size_t end() const { return begin() + groups_[0].size(); }

 private:
  std::string_view text_;
  std::array<re2::StringPiece, 10> groups_;
  bool found_ = false;
};

template <std::size_t Size>
struct PatternText {
  std::array<char, Size> bytes{};
  constexpr PatternText(const char (&text)[Size]) { std::copy_n(text, Size, bytes.begin()); }
};

// Compiled when first used, so that a log pays only for its own dialects. Logs may hold any bytes.
template <PatternText Text>
const RE2& compiled() {
  static const RE2 regex(Text.bytes.data(), RE2::Latin1);
  return regex;
}

template <PatternText Text>
Match match(std::string_view text) {
  return {compiled<Text>(), text};
}

template <PatternText Text>
bool has(std::string_view text) {
  return RE2::PartialMatch(text, compiled<Text>());
}

}  // namespace inquest::logs
