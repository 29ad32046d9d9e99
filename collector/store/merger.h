#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collector/store/rows.h"

namespace inquest::store {

// Joins records into one, with new numbers. Equal modules and equal stacks are kept once.
class Merger {
 public:
  void add(Record record);
  Record take() { return std::move(merged_); }

 private:
  using Numbers = std::map<Integer, Integer>;  // old to new
  using FrameKey = std::tuple<MaybeInteger, MaybeInteger, MaybeText, MaybeText, MaybeInteger, Integer>;

  Numbers take_modules(Record& record);
  Numbers take_stacks(Record& record);

  Record merged_;
  std::map<std::tuple<std::string, std::string, MaybeText>, Integer> modules_;
  std::map<std::vector<FrameKey>, Integer> stacks_;
};

}  // namespace inquest::store
