#include "analyzer/case/case.h"

#include <array>
#include <csignal>

namespace inquest {

std::string_view to_string(State state) {
  constexpr std::array names = {"crashed", "aborted", "exited", "killed", "waiting", "running"};
  return names.at(static_cast<std::size_t>(state));
}

std::string signal_name(int signal) {
  constexpr std::array names = {"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                "XFSZ", "VTALRM", "PROF", "WINCH", "IO",   "PWR",  "SYS"};
  if (signal < 1 || signal > std::ssize(names)) return "signal " + std::to_string(signal);
  return std::string("SIG") + names.at(signal - 1);
}

State state_after(int signal) {
  switch (signal) {
    case SIGSEGV:
    case SIGBUS:
    case SIGFPE:
    case SIGILL:
    case SIGTRAP:
    case SIGSYS:
      return State::crashed;
    case SIGABRT:
      return State::aborted;
    default:
      return State::killed;
  }
}

const Stack& Process::frames() const {
  static const Stack none;
  return stack ? *stack : none;
}

std::uint32_t Case::add_source(std::string name) {
  sources.push_back(std::move(name));
  return static_cast<std::uint32_t>(sources.size() - 1);
}

}  // namespace inquest
