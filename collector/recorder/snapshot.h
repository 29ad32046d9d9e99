#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "collector/agent/flight/flight_record.h"

namespace inquest::recorder {

using flight::Word;

// A process at one moment, as its agent wrote it. The memory in it is never stored.
struct Snapshot {
  struct Mapping {
    Word begin = 0;
    Word end = 0;
    Word file_offset = 0;
    std::string permissions;
    std::string path;

    [[nodiscard]] bool executable() const { return permissions.find('x') != std::string::npos; }
  };

  // Takes whatever is whole.
  static Snapshot parse(std::string_view chunks);

  // Null if nothing is mapped there.
  [[nodiscard]] const Mapping* mapping_at(Word address) const;

  // The saved bytes from an address to the end of their chunk.
  [[nodiscard]] std::string_view memory_at(Word address) const;

  // Empty if it is not set.
  [[nodiscard]] std::string_view variable(std::string_view name) const;

  std::vector<Mapping> mappings;  // by address
  std::vector<std::string> environment;
  std::vector<std::string> command;
  std::string limits;
  std::map<Word, std::string> memory;
  std::map<int, flight::ThreadState> threads;  // by tid; without the one that failed
  std::map<int, std::string> python_traces;
  std::string exception;
};

// The text of a field of the flight record.
template <std::size_t Size>
std::string text_of(const flight::Text<Size>& text) {
  return {text.begin(), std::ranges::find(text, '\0')};
}

}  // namespace inquest::recorder
