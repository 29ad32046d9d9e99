#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace inquest {

// The start and the end of a job's output, in bounded memory.
class Excerpt {
 public:
  static constexpr std::size_t kHeadBytes = 64 << 10;
  static constexpr std::size_t kTailBytes = 1 << 20;

  // Streams are kept apart until a line is whole, so that one does not cut into the other's.
  void add(int stream, std::string_view bytes);

  [[nodiscard]] std::string text() const;

 private:
  void keep(std::string_view lines);

  std::array<std::string, 2> unfinished_;
  std::string head_;
  std::string tail_;
  std::size_t dropped_ = 0;
};

}  // namespace inquest
