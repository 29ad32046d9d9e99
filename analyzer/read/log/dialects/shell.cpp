#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

// What a shell, the C library and the C++ library print as a program dies.
Claim read(Line& line, Reports& reports) {
  const bool ended =
      read_ending<
          R"(line \d+: (?P<pid>\d+) (?P<signal>Segmentation|Abort|Bus error|Floating|Illegal|Killed|Terminated))">(
          line, reports) ||
      read_ending<
          R"(^(?:\S+: (?:\S+ )?)?(?P<signal>[Ss]egmentation fault|Aborted|Bus error|Floating[ -]point exception|Illegal instruction|Killed))"
          R"((?:[!.]?$|: \d+$| ?\(core dumped\)))">(line, reports);
  if (ended) return Claim::line;
  if (!has<
          R"(^terminate called |: Assertion [`'].*' failed\.$|^(free|malloc|realloc|munmap_chunk)\(\): |^double free or corruption)">(
          line.text))
    return Claim::none;
  // A kernel's assertion comes back to the host as an error.
  if (!contains(line.text, "], thread: [")) reports.notice(line.writer, line).died_of(SIGABRT);
  return Claim::line;
}

}  // namespace

Dialect shell_dialect() {
  return {
      .triggers = {"Segmentation fault", "Aborted", "Bus error", "point exception", "Illegal instruction",
                   "Killed", " Terminated", "terminate called", "' failed.",
                   "free(): ", "alloc(): ", "munmap_chunk()", "double free or"},
      .openers =
          R"(terminate called|\S+: line \d+: |(?:Segmentation fault|Aborted|Bus error|Floating point exception|Illegal instruction) \(core|(?:free|malloc)\(\): |double free or)",
      .read = read};
}

}  // namespace inquest::logs
