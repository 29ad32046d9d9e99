#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"

namespace inquest::logs {
namespace {

// Hydra prints a wait status and an exit status alike. Programs seldom exit with these.
bool is_signal(int code) {
  return code == SIGABRT || code == SIGKILL || code == SIGSEGV || code == SIGTERM;
}

class Hydra {
 public:
  Claim operator()(Line& line, Reports& reports) {
    const std::string_view text = line.text;
    const bool banner = has<R"(BAD TERMINATION OF ONE|^\[(mpiexec|proxy:[\d:]+)@)">(text);
    if (banner) reports.prove("job.launcher", "hydra", line);
    if (contains(text, "BAD TERMINATION")) ended_ = nullptr;
    const auto process = match<R"((?:RANK (\d+) )?PID (\d+) RUNNING AT (\S+))">(text);
    if (process)
      ended_ = &reports.notice({std::string(process[3]), process.number<std::int64_t>(2), process.number(1)},
                               line);
    const auto end = match<R"(= (?:EXIT (?:CODE|STATUS)|(KILLED BY SIGNAL)): (\d+))">(text);
    const auto words = match<R"(WITH THE EXIT STRING: .*\(signal (\d+)\))">(text);
    if (!end && !words) return banner || process ? Claim::line : Claim::none;
    if (!ended_ || ended_->run != reports.run()) ended_ = &reports.notice({}, line);

    const int code = end.number(2).value_or(0);
    if (end && (!end[1].empty() || is_signal(code))) {
      ended_->died_of(code);
    } else if (end) {
      ended_->exited_with(code);
    }
    // It calls an exit status of 1 a hangup.
    if (words.number(1) > SIGQUIT && !ended_->signal) ended_->died_of(words.number(1));
    return Claim::line;
  }

 private:
  Report* ended_ = nullptr;
};

}  // namespace

Dialect hydra_dialect() {
  return {.triggers = {"BAD TERMINATION", " RUNNING AT ", "EXIT CODE:", "EXIT STATUS:", "KILLED BY SIGNAL:",
                       "EXIT STRING:", "[mpiexec@", "[proxy:"},
          .openers = "= +[A-Z]|YOUR APPLICATION TERMINATED",
          .splices = R"(\[(?:mpiexec|proxy:[\d:]+)@)",
          .read = Hydra()};
}

}  // namespace inquest::logs
