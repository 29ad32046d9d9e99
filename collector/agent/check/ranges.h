#pragma once

#include <search.h>

#include <cstdlib>

#include "collector/agent/process/system.h"

namespace inquest::agent {

// The addresses from `begin` up to but not including `end`.
struct Range {
  Word begin;
  Word end;

  [[nodiscard]] bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
};

// Ranges that are not empty and do not overlap, in the C library's balanced tree. A Value derives from
// Range. Neither thread-safe nor signal-safe.
template <typename Value>
class Ranges {
 public:
  // Any one that overlaps the range.
  [[nodiscard]] Value* find(Range range) {
    Value*& recent = recent_[flight::bucket_of(range.begin, recent_.size() - 1)];
    if (recent && recent->overlaps(range)) return recent;
    void* node = tfind(&range, &root_, compare);
    return node ? recent = static_cast<Value*>(*static_cast<Range**>(node)) : nullptr;
  }

  // Takes the place of all that it overlaps. Without memory it is left out.
  void insert(const Value& value) {
    auto* copy = static_cast<Value*>(std::malloc(sizeof value));
    if (!copy) return;
    *copy = value;
    while (void* node = tsearch(static_cast<Range*>(copy), &root_, compare)) {
      auto* held = static_cast<Value*>(*static_cast<Range**>(node));
      if (held == copy) {
        ++size_;
        return;
      }
      erase(held);
    }
    std::free(copy);
  }

  void erase(Value* value) {
    tdelete(static_cast<Range*>(value), &root_, compare);
    for (Value*& recent : recent_) recent = recent == value ? nullptr : recent;
    std::free(value);
    --size_;
  }

  void clear() {
    while (Value* any = find({0, ~Word{0}})) erase(any);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  static int compare(const void* left, const void* right) {
    const Range& one = *static_cast<const Range*>(left);
    const Range& other = *static_cast<const Range*>(right);
    return one.end <= other.begin ? -1 : other.end <= one.begin ? 1 : 0;
  }

  void* root_ = nullptr;
  std::size_t size_ = 0;
  std::array<Value*, 64> recent_{};  // a loop passes the same few buffers again and again
};

}  // namespace inquest::agent
