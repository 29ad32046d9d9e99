#pragma once

#include <re2/re2.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace inquest {

// The regular expressions that signatures apply to messages. A reader keeps the messages that match one.
class LinePatterns {
 public:
  using Id = std::uint32_t;

  // Equal patterns share an ID. Throws std::invalid_argument, with RE2's reason, for a bad one.
  Id add(const std::string& pattern);

  [[nodiscard]] const RE2& regex(Id id) const { return *regexes_.at(id); }

  // The patterns found in a message, in ascending order. Safe to call from several threads.
  [[nodiscard]] std::vector<Id> matches(std::string_view message) const;

 private:
  std::vector<std::unique_ptr<RE2>> regexes_;
  std::map<std::string, Id> ids_;
};

}  // namespace inquest
