#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "collector/doctor/protocol.h"

// The values that are sent. Each tells its round, its sender and its place, so a wrong one tells how it came
// to be there. They are whole numbers that add up exactly over 2^17 ranks.
namespace inquest::probe {

// What a receive buffer holds before the call.
inline constexpr double kUnwritten = -1;
// What the CPU finds in place of shadowed device memory. Any sum with one in is still far below zero.
inline constexpr double kSourceShadow = -0x1p60;
inline constexpr double kTargetShadow = -0x3p58;

// Consecutive values of one rank, or the sums of those of several.
class Pattern {
 public:
  Pattern(int round, std::span<const int> ranks, std::size_t first = 0);

  [[nodiscard]] double at(std::size_t index) const {
    return static_cast<double>(start_ + (terms_ * static_cast<std::int64_t>(index)));
  }

  struct Mismatch {
    Defect defect;
    std::string description;
  };

  // Judged by the first value that differs.
  [[nodiscard]] std::optional<Mismatch> compare(std::span<const double> values) const;

 private:
  std::int64_t terms_;
  std::int64_t first_;
  std::int64_t start_ = 0;
};

}  // namespace inquest::probe
