#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analyzer/read/log/line.h"

namespace inquest::logs {

// Collects the text between two dashed lines, as Open MPI prints its help. Each rank has its own block,
// because srun interleaves them.
class HelpBlocks {
 public:
  // A block that was never closed may be cut off, or no block at all.
  explicit HelpBlocks(std::function<void(const std::vector<Line>&, bool closed)> take)
      : take_(std::move(take)) {}

  // Returns true if the line is a rule or is now part of a block.
  bool add(const Line& line);
  void flush();

  [[nodiscard]] bool in_block() const { return !open_.empty(); }
  // Whether a line falls within an open block.
  [[nodiscard]] bool holds(const Line& line) const {
    return !line.writer.pid && open_.contains(line.writer.rank);
  }

 private:
  struct Block {
    std::uint64_t first_line = 0;
    std::vector<Line> lines;
  };
  using Blocks = std::map<std::optional<int>, Block>;
  void end(Blocks::iterator block, bool closed);

  std::function<void(const std::vector<Line>&, bool)> take_;
  Blocks open_;
};

}  // namespace inquest::logs
