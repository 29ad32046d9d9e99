#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/case/case.h"
#include "analyzer/case/line_patterns.h"
#include "analyzer/read/log/damage/unwrapper.h"
#include "analyzer/read/log/dialects/dialects.h"
#include "analyzer/read/log/help_blocks.h"
#include "analyzer/read/log/messages.h"
#include "analyzer/read/log/prose.h"
#include "analyzer/read/log/runs.h"
#include "analyzer/read/state/read_state.h"

namespace inquest::logs {

// Takes each line of one log through the stages: undoing damage, setting prose aside, the readers of system
// state and of the dialects, and the choice of messages.
class LogReader {
 public:
  LogReader(const std::string& name, const LinePatterns& wanted, Case& into);

  // Call first, with the start of the text.
  void preview(std::string_view text) { unwrapper_.measure(text); }

  // A line of the file, counted from 1, without its line feed.
  void read(std::string_view text, std::uint64_t number);

  // Whether the line after the last one read is needed even if it holds no trigger. If it is not, the caller
  // may skip lines.
  bool needs_next_line();

  // A line that has none of these, in any case, can be skipped outside a block.
  [[nodiscard]] std::vector<std::string> triggers(std::string_view sample, Patterns which);
  // Changes whenever they do.
  [[nodiscard]] std::size_t triggers_version() const { return messages_.worn_out(); }
  // Grows with each message that is kept, and each report of a process.
  [[nodiscard]] std::size_t yield() { return messages_.count() + reports_.all().size(); }

  void finish();

 private:
  void read_piece(Line line);
  void read_output(Line& line);
  void read_help(const std::vector<Line>& lines, bool closed);
  // Passes on the parts of a line that no person wrote.
  void sift(Line& line);
  void start_section(bool at_launch);

  Case& job_;

  std::uint32_t source_;
  bool has_records_;  // then the log is that of the recorded run
  Unwrapper unwrapper_;
  StateReader state_;
  LiteralSet state_triggers_;
  ProseFinder prose_;
  HelpBlocks help_;
  Dialects dialects_;
  Reports reports_;
  Messages messages_;
  Runs runs_;
  bool output_in_section_ = false;
};

}  // namespace inquest::logs
