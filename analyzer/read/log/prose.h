#pragma once

#include <string_view>
#include <vector>

#include "analyzer/read/log/line.h"

namespace inquest::logs {

// Whether a text has words that a person would write and a program would not. Programs say "you" and "please"
// all the time, so those are not enough.
bool sounds_personal(std::string_view text);

// Tells what a person wrote from the output that they pasted.
class ProseFinder {
 public:
  struct Passage {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool is_prose = false;
  };

  // Takes the lines in order, empty ones too, and covers each with passages.
  std::vector<Passage> divide(const Line& line);

  // Whether the text that comes next is an example in someone's advice, however much it looks like output.
  [[nodiscard]] bool in_example() const { return example_lines_ > 0; }

 private:
  std::vector<Passage> divide_sentences(std::string_view text);

  int example_lines_ = 0;
  bool example_started_ = false;
  bool after_prose_ = false;  // in the same paragraph
};

}  // namespace inquest::logs
