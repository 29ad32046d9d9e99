#pragma once

#include <xxhash.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "analyzer/case/ascii.h"

namespace inquest::logs {

// Learns the lines that a program prints without end, and that differ only in their numbers. A solver's
// "error = 1e-5" passes the sieve, but is of no use to any signature.
class Floods {
 public:
  // A line has been read, and the reader has kept so many things by now.
  void note(std::string_view line, std::size_t kept) {
    in_vain_ = kept == kept_ ? in_vain_ + 1 : 0;
    kept_ = kept;
    if (in_vain_ < kInVain) return;
    if (counts_.size() == kMostShapes) counts_.clear();
    any_ |= ++counts_[shape_of(line)] == kOften;
  }

  [[nodiscard]] bool any() const { return any_; }

  bool holds(std::string_view line) {
    const auto shape = counts_.find(shape_of(line));
    return shape != counts_.end() && shape->second >= kOften;
  }

 private:
  static constexpr std::uint64_t kInVain = 20'000;
  static constexpr std::uint64_t kOften = 50;
  static constexpr std::size_t kMostShapes = 4096;

  // Each number counts as one zero, with any hexadecimal digits that follow.
  std::uint64_t shape_of(std::string_view line) {
    shape_.resize(line.size());
    char* end = shape_.data();
    bool in_number = false;
    for (const char byte : line) {
      const bool numeric = is_digit(byte) || (in_number && lower(byte) >= 'a' && lower(byte) <= 'f');
      *end = numeric ? '0' : byte;
      end += numeric && in_number ? 0 : 1;
      in_number = numeric;
    }
    return XXH3_64bits(shape_.data(), end - shape_.data());
  }

  std::unordered_map<std::uint64_t, std::uint64_t> counts_;
  std::string shape_;
  std::size_t kept_ = 0;
  std::uint64_t in_vain_ = 0;  // lines since something was last kept
  bool any_ = false;
};

}  // namespace inquest::logs
