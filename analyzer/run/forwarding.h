#pragma once

#include <string>

#include "analyzer/case/launch.h"

// Gets the agent and the INQUEST_* variables through a launcher, into the ranks of every node.
namespace inquest {

struct Forwarded {
  Command command;
  Settings variables;  // to add to the launcher's environment

  bool operator==(const Forwarded&) const = default;
};

// What to start in place of `command`. `executable` is the path of its first word, and `environment` is what
// it would get, with `agent` in LD_PRELOAD. Forwarding the result again changes nothing.
Forwarded forwarded(const Command& command, const std::string& executable, const Settings& environment,
                    const std::string& agent);

Settings own_environment();

// The file that execvp would run; empty if there is none.
std::string find_program(const std::string& name, const Settings& environment);

}  // namespace inquest
