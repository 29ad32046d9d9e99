#pragma once

#include <span>

#include "analyzer/cli/usage/usage.h"

namespace inquest {

// What the last of the words after the program's name may become. The first line is `words`, followed by a
// line for each; `files`; or `command N`, if a command line of its own starts at word N, counted from 1.
std::string completions(const Usage& program, std::span<const std::string> typed);

}  // namespace inquest
