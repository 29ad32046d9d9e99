#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collector/store/shared_rows.h"

namespace inquest::store {

// Joins records into one, with new numbers. What they have in common is kept once.
class Merger {
 public:
  void add(Record record);
  Record take();

 private:
  using Renumbering = std::unordered_map<Integer, Integer>;  // old to new
  using FrameKey = std::tuple<MaybeInteger, MaybeInteger, MaybeText, MaybeText, MaybeInteger, Integer>;

  Renumbering take_stacks(Record& record);

  Record merged_;
  SharedRows shared_;
  DistinctRows<Module> modules_;
  std::map<std::vector<FrameKey>, Integer> stacks_;
};

}  // namespace inquest::store
