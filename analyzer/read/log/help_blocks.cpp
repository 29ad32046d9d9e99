#include "analyzer/read/log/help_blocks.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kMostLines = 80;
constexpr std::size_t kMostOpen = 256;
constexpr std::size_t kLongestHelpLine = 4000;
// In lines of the file, with those of other ranks.
constexpr std::uint64_t kLongestSpan = 1000;

}  // namespace

void HelpBlocks::end(Blocks::iterator block, bool closed) {
  const std::vector<Line> lines = std::move(block->second.lines);
  open_.erase(block);
  if (!lines.empty()) take_(lines, closed);
}

bool HelpBlocks::add(const Line& line) {
  while (!open_.empty() &&
         (open_.size() > kMostOpen || line.origin.line > open_.begin()->second.first_line + kLongestSpan))
    end(open_.begin(), false);
  if (line.writer.pid) return false;
  const auto block = open_.find(line.writer.rank);
  if (is_rule(line.text)) {
    // Of two rules in a row the second opens a block, even if the start of the log is missing.
    if (block != open_.end() && !block->second.lines.empty()) {
      end(block, true);
    } else {
      open_[line.writer.rank] = {line.origin.line, {}};
    }
    return true;
  }
  if (block == open_.end()) return false;
  std::vector<Line>& lines = block->second.lines;
  if ((lines.empty() && line.text.empty()) || lines.size() >= kMostLines ||
      line.text.size() > kLongestHelpLine) {
    end(block, false);
    return false;
  }
  lines.push_back(line);
  return true;
}

void HelpBlocks::flush() {
  while (!open_.empty()) end(open_.begin(), false);
}

}  // namespace inquest::logs
