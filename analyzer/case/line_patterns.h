#pragma once

#include <re2/re2.h>

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/case/literal_set.h"

namespace inquest {

// The regular expressions that signatures apply to messages. A reader keeps the messages that match one.
class LinePatterns {
 public:
  using Id = std::uint32_t;

  // A topic is found in any case of letters, and only in a message that also has a word of failure.
  enum class Kind : std::uint8_t { plain, topic };

  // Equal patterns share an ID. Throws std::invalid_argument, with RE2's reason, for a bad one.
  Id add(const std::string& pattern, Kind kind = Kind::plain);

  [[nodiscard]] Kind kind(Id id) const { return patterns_.at(id)->kind; }

  // Most patterns are compiled only here, once a message has shown one of their literals.
  [[nodiscard]] const RE2& regex(Id id) const;

  // The patterns found in a message, in ascending order. Safe to call from several threads.
  [[nodiscard]] std::vector<Id> matches(std::string_view message) const;

  [[nodiscard]] std::size_t size() const { return patterns_.size(); }

  // Every message that matches the pattern contains one of these, apart from ASCII case. One may be empty.
  [[nodiscard]] const std::vector<std::string>& literals(Id id) const;

 private:
  struct Pattern {
    std::string text;
    Kind kind = Kind::plain;
    std::vector<std::string> literals;
    std::once_flag compiled;
    std::unique_ptr<RE2> regex;

    const RE2& compile();
  };
  std::vector<std::unique_ptr<Pattern>> patterns_;
  LiteralSet literals_;
  std::array<std::unordered_map<std::string_view, Id>, 2> ids_;  // by kind
};

}  // namespace inquest
