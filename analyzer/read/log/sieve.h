#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace inquest::logs {

// Finds the lines of a large text that contain any of thousands of literals, in any case and with any white
// space between their words. It looks at every other group of four bytes, and knows each literal by the
// groups that are rarest in a sample of the text. Vectorscan scans no faster, and takes seconds to compile so
// many.
class Sieve {
 public:
  // Null if a literal is too short to be found this way.
  static std::unique_ptr<Sieve> build(std::vector<std::string> literals, std::string_view sample);

  struct Hit {
    std::size_t start = 0;    // of the line
    std::uint64_t index = 0;  // line feeds before it
  };
  // In order, and then one more for the end of the text. Safe to call from several threads.
  [[nodiscard]] std::vector<Hit> scan(std::string_view text) const;

 private:
  // A marked group starts `lead` bytes before this position of a literal.
  struct Anchor {
    std::uint32_t literal;
    std::uint32_t position;
    std::uint32_t lead;
  };

  explicit Sieve(std::vector<std::string> literals);
  void add(std::uint32_t literal, const std::vector<std::uint16_t>& counts);
  // Whether this group, at this place, belongs to a literal that is there.
  [[nodiscard]] bool confirms(std::uint32_t group, std::string_view text, std::size_t at) const;

  std::vector<std::string> literals_;
  std::vector<std::uint8_t> marks_;  // by a group's slot
  std::unordered_map<std::uint32_t, std::vector<Anchor>> anchors_;
};

}  // namespace inquest::logs
