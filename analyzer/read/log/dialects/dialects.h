#pragma once

#include <re2/re2.h>

#include <string>
#include <vector>

#include "analyzer/case/literal_set.h"
#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {

// Every dialect, with the state that it has for one log.
class Dialects {
 public:
  Dialects();

  // Matches if a text starts as a line of some dialect does.
  static const RE2& openers();
  // Finds the start of such a line within another.
  static const RE2& splices();

  // Returns true if one of them claims the line.
  bool read(Line& line, Reports& reports);
  void read_help(Line& text, Reports& reports);
  void finish(Reports& reports);

  [[nodiscard]] bool in_block() const { return lines_ < last_attention_; }
  [[nodiscard]] std::vector<std::string> triggers() const { return triggers_.literals(); }

 private:
  std::vector<Dialect> dialects_;
  LiteralSet triggers_;
  std::vector<std::uint64_t> attention_;  // the last line that each is shown without a trigger
  std::uint64_t last_attention_ = 0;
  std::uint64_t lines_ = 0;
};

}  // namespace inquest::logs
