#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What programs print is read as ASCII. <cctype> would follow the locale, which Qt sets: in a Turkish one,
// "MPI" does not become "mpi".
namespace inquest {

constexpr bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

constexpr char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
}

constexpr char upper(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter & ~0x20) : letter;
}

inline std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = lower(letter);
  return result;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Nothing unless the text is all digits, and the number fits.
inline std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const bool fits = std::from_chars(text.begin(), text.end(), number).ec == std::errc();
  return fits && std::ranges::all_of(text, is_digit) ? std::optional(number) : std::nullopt;
}

}  // namespace inquest
