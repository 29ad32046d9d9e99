#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace inquest {

// Finds many literals in one pass over a line, ignoring ASCII case. Unlike an automaton it costs nothing to
// build, which is what counts for a small ticket.
class LiteralSet {
 public:
  using Tag = std::uint32_t;

  // The empty literal is in every text.
  void add(std::string_view literal, Tag tag);

  // The tags of the literals that a text contains, each once and in ascending order.
  [[nodiscard]] std::vector<Tag> find(std::string_view text) const;

  [[nodiscard]] const std::vector<std::string>& literals() const { return literals_; }

 private:
  struct Entry {
    std::uint64_t tail;  // its last bytes, folded
    std::uint64_t mask;  // which of those it has
    std::string literal;
    Tag tag;
  };
  // Literals by a hash of their last bytes.
  std::bitset<65536> used_;
  std::unordered_map<std::uint16_t, std::vector<Entry>> by_tail_;
  std::vector<Entry> short_;
  std::vector<std::string> literals_;
};

}  // namespace inquest
