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
  // A handler of the program's own. It may well survive the other signals.
  if (const auto caught =
          match<R"((?i)(?:caught|received|got|terminated with|killed by|died with) signal:? \(?(\w[\w ]*)|)"
                R"((?:^Error: |task\(s\) |\*\*\*Exception: )(segmentation|segfault))">(line.text)) {
    const auto signal = caught[1].empty() ? SIGSEGV : signal_in(caught[1]);
    if (signal && state_after(*signal) != State::killed) reports.notice(line.writer, line).died_of(signal);
    return Claim::none;
  }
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
      .triggers = {"Segmentation fault",
                   "Aborted",
                   "Bus error",
                   "point exception",
                   "Illegal instruction",
                   "Killed",
                   " Terminated",
                   "terminate called",
                   "' failed.",
                   "free(): ",
                   "alloc(): ",
                   "munmap_chunk()",
                   "double free or",
                   "caught signal",
                   "received signal",
                   "got signal",
                   "with signal",
                   "by signal",
                   "segmentation violation",
                   "Exception: SegFault"},
      .openers =
          R"(Segmentation fault$|Killed$|\S+: line \d+: |(?:Segmentation fault|Aborted|Bus error|Floating point exception|Illegal instruction) \(core|(?:free|malloc)\(\): |double free or)",
      .splices = "terminate called (?:after|without|recursively)",
      .read = read};
}

}  // namespace inquest::logs
