#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "collector/recorder/stacks/unwinder.h"

namespace inquest::recorder {

// The stacks of a node, each once. They are kept as modules and offsets, and named only when asked.
class StackTable {
 public:
  // Each returns the stack's number, or nothing if no frame is left. The agent's own frames are dropped.
  store::MaybeInteger add(const AddressSpace& space, std::span<const CodeAddress> frames);
  store::MaybeInteger add_returns(const AddressSpace& space, std::span<const Word> return_addresses);
  store::MaybeInteger add_python(const std::string& trace);
  store::MaybeInteger add_named(const Stack& stack);

  std::vector<store::Frame> rows(bool with_names);

 private:
  using Key = std::tuple<Module*, Word, bool>;

  std::map<std::vector<Key>, store::Integer> native_;
  std::vector<std::pair<Stack, store::Integer>> named_;
  std::map<Key, Stack> names_;
  store::Integer count_ = 0;
};

}  // namespace inquest::recorder
