#pragma once

#include <string_view>

#include "analyzer/read/state/dialect.h"

namespace inquest::state {

// Shell commands as people paste them into tickets.

struct ShellText {
  Command words;          // without their quotes
  std::size_t fixed = 0;  // how many come before the first that the shell would have expanded, as in $NAME
};

// The first command in `text`: up to an operator, a redirection, a comment or a quote that does not close.
ShellText split_shell_text(std::string_view text);

// Whether the last sentence of `text` leads up to a command that someone is told to run.
bool is_advice(std::string_view text);

// Whether the line before leads up to this one in that way.
bool follows_advice(const Line& line);

// Whether a line announces what some command ought to print, which is not what it did print.
bool announces_expected_output(std::string_view line);

}  // namespace inquest::state
