#include "collector/doctor/pattern.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace inquest::probe {
namespace {

constexpr std::int64_t kPlaces = 1 << 19;
constexpr std::int64_t kRanks = 251;  // a prime, so that no usual distance between ranks makes two alike
constexpr std::int64_t kRound = kPlaces * 256;
static_assert(large_bytes(Memory::host) / sizeof(double) < kPlaces && 2 * kTransfers.size() < 512);

}  // namespace

Pattern::Pattern(int round, std::span<const int> ranks, std::size_t first)
    : terms_(std::ssize(ranks)), first_(static_cast<std::int64_t>(first)) {
  for (const int rank : ranks) start_ += ((round + 1) * kRound) + (rank % kRanks * kPlaces) + first_;
}

std::optional<Pattern::Mismatch> Pattern::compare(std::span<const double> values) const {
  std::size_t wrong = 0;
  std::size_t index = 0;
  for (std::size_t next = values.size(); next-- > 0;) {
    if (values[next] == at(next)) continue;
    ++wrong;
    index = next;
  }
  if (wrong == 0) return std::nullopt;

  const double value = values[index];
  const auto found = [&](Defect defect, const std::string& how) {
    return Mismatch{defect,
                    fmt::format("{} of {} values are wrong; value {} {}", wrong, values.size(), index, how)};
  };
  if (value == kUnwritten) return found(Defect::unwritten, "was never written");
  if (value <= kSourceShadow / 2 && value >= kSourceShadow * static_cast<double>(terms_))
    return Mismatch{Defect::touched, "MPI read device memory with the CPU"};
  if (const double excess = (value - at(index)) / static_cast<double>(terms_);
      value > 0 && value < 0x1p53 && excess == std::trunc(excess)) {
    const auto distance = static_cast<std::int64_t>(excess);
    if (distance % kRound == 0) return found(Defect::stale, "is that of an earlier message");
    const std::int64_t place = first_ + static_cast<std::int64_t>(index) + distance;
    if (place >= 0 && std::cmp_less(place, large_bytes(Memory::host) / sizeof(double)))
      return found(Defect::shifted, fmt::format("belongs {} bytes {}", std::abs(distance) * sizeof(double),
                                                distance > 0 ? "later" : "earlier"));
  }
  return found(terms_ > 1 ? Defect::sum : Defect::garbled,
               fmt::format("is {} and should be {}", value, at(index)));
}

}  // namespace inquest::probe
