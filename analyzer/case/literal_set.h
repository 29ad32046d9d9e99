#pragma once

#include <cstdint>
#include <string>
#include <string_view>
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
  static constexpr int kFilterBits = 18;
  static constexpr int kBucketBits = 12;

  // One for each literal. A link is an index plus one.
  struct Entry {
    std::uint64_t tail;  // its last bytes, folded
    std::uint64_t mask;  // which of those it has
    Tag tag;
    std::uint32_t next;  // another literal of its bucket
    std::uint32_t twin;  // the same literal with another tag
  };

  // Adds the tags of the literals in a bucket that end at `end`, where `window` has the bytes before.
  void collect(std::uint32_t link, std::uint64_t window, std::string_view text, std::size_t end,
               std::vector<Tag>& found) const;

  // Both by a hash of a literal's last bytes.
  std::vector<std::uint64_t> filter_ = std::vector<std::uint64_t>(1 << kFilterBits >> 6);
  std::vector<std::uint32_t> buckets_ = std::vector<std::uint32_t>(1 << kBucketBits);
  std::uint32_t too_short_ = 0;  // to be hashed
  std::vector<Entry> entries_;
  std::vector<std::string> literals_;
};

}  // namespace inquest
