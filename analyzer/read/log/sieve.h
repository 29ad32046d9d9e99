#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "analyzer/case/literal_set.h"

namespace inquest::logs {

// Finds the lines of a large text that contain any of thousands of literals, in any case and with any white
// space between their words. It looks at every other group of four bytes, and knows each literal by the
// groups that are rarest in a sample of the text. Vectorscan scans no faster, and takes seconds to compile so
// many.
class Sieve {
 public:
  // Null if a literal is too short to be found this way.
  static std::unique_ptr<Sieve> build(const std::vector<std::string>& literals, std::string_view sample);

  struct Hit {
    std::size_t start = 0;    // of the line
    std::uint64_t index = 0;  // line feeds before it
  };
  // In order, and then one more for the end of the text. Safe to call from several threads.
  [[nodiscard]] std::vector<Hit> scan(std::string_view text) const;

 private:
  Sieve();
  void add(const std::string& literal, const std::vector<std::uint16_t>& counts);
  [[nodiscard]] std::size_t next_suspect(std::string_view text, std::size_t from) const;
  [[nodiscard]] bool has_literal(std::string_view line) const;

  std::vector<std::uint8_t> marks_;  // by the top of a group's hash
  std::unordered_set<std::uint32_t> hashes_;
  LiteralSet literals_;
};

}  // namespace inquest::logs
