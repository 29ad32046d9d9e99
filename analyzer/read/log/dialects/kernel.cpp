#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

// Xids stay messages of the whole job: the pid in one is often that of whoever opened the GPU first.
Claim read(Line& line, Reports& reports) {
  if (Report* killed = read_ending<R"((?:ut of memory[^:]*: Kill|^Killed)(?:ed)? process (?P<pid>\d+) \()">(
          line, reports)) {
    killed->died_of(SIGKILL);
    return Claim::line;
  }
  Report* report = read_ending<
      R"(\[(?P<pid>\d+)\]:? (?:segfault at|trap invalid opcode|trap divide error|general protection))">(
      line, reports);
  if (!report) return Claim::none;
  report->died_of(SIGSEGV);
  if (contains(line.text, "invalid opcode")) report->died_of(SIGILL);
  if (contains(line.text, "divide error")) report->died_of(SIGFPE);
  if (const auto address = match<"segfault at ([0-9a-f]+) ">(line.text))
    report->fault_address = number_in<std::uint64_t>("0x" + std::string(address[1]));
  return Claim::line;
}

}  // namespace

Dialect kernel_dialect() {
  return {
      .triggers = {"Killed process", "Kill process", "segfault at ", "] trap ", "] general protection"},
      .openers = R"(NVRM: |traps: |\S+\[\d+\]: segfault|(?:Memory cgroup o|O)ut of memory: Kill|oom-kill:)",
      .read = read};
}

}  // namespace inquest::logs
