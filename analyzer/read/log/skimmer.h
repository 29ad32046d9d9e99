#pragma once

#include <hs/hs.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "analyzer/read/log/log_reader.h"

namespace inquest::logs {

// Feeds a reader the lines of a text. A ticket is read in full. Further into a large log only lines with a
// trigger are, with the blocks that they open; Vectorscan finds those at the speed of memory.
class Skimmer {
 public:
  explicit Skimmer(LogReader& reader) : reader_(reader) {}

  // Takes whole lines, or a part of a very long one.
  void read(std::string_view text);

 private:
  void read_line(std::string_view& text);
  void compile();
  void skim(std::string_view text);

  LogReader& reader_;
  std::uint64_t line_ = 1;
  std::uint64_t bytes_ = 0;
  bool compiled_ = false;
  std::unique_ptr<hs_database_t, decltype(&hs_free_database)> database_{nullptr, &hs_free_database};
  std::unique_ptr<hs_scratch_t, decltype(&hs_free_scratch)> scratch_{nullptr, &hs_free_scratch};
};

}  // namespace inquest::logs
