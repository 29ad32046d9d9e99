#pragma once

#include <map>

#include "collector/store/rows.h"
#include "collector/symbols/frame.h"

namespace inquest::record {

// The stacks of one file, by number.
class Stacks {
 public:
  explicit Stacks(const store::Record& record);

  [[nodiscard]] SharedStack get(store::MaybeInteger number) const;

  // With a script's frames in place of its interpreter's.
  [[nodiscard]] SharedStack of(const store::Thread& thread) const;

 private:
  std::map<store::Integer, std::shared_ptr<Stack>> stacks_;
};

}  // namespace inquest::record
