#pragma once

#include <string>
#include <vector>

#include "collector/recorder/system.h"
#include "collector/store/rows.h"

namespace inquest::recorder {

// Runs a program by its path and fills in all of the row but its name. At the deadline the program and its
// children are killed, and nothing is waited for.
store::Probe run_command(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                         Clock::time_point deadline);

// As exec takes them, with a null at the end.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

}  // namespace inquest::recorder
