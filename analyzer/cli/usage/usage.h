#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace inquest {

// A command as the parser knows it. The man pages and the shell's completion come from this alone.
struct Usage {
  struct Option {
    std::vector<std::string> names;  // with their dashes; none for an operand
    std::string value;               // what stands for it in a synopsis; empty for a flag
    std::vector<std::string> choices;
    std::string description;
    std::string default_value;
    std::string variable;
    bool required = false;
    bool repeats = false;
  };

  std::string name;
  std::string description;
  std::vector<Option> options;
  std::vector<Option> operands;
  std::vector<Usage> commands;
};

// Adds the hidden commands `complete` and `man-pages`, which describe the others.
void add_usage_commands(CLI::App& app);

}  // namespace inquest
