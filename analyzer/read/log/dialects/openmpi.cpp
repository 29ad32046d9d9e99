#include <algorithm>
#include <csignal>
#include <memory>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"
#include "analyzer/read/log/dialects/frame_formats.h"

namespace inquest::logs {
namespace {

constexpr std::string_view kFormat = "openmpi";
constexpr std::size_t kMostWaiting = 64;

// Open MPI writes each frame in three parts: "[host:pid] ", "[ 3] " and the symbol. Those of ranks that
// crash together mix freely. A symbol belongs to one of the ranks that have written a label and no symbol
// since; if there are several, it waits until one of them writes its next label.
class Backtraces {
 public:
  void label(Report& report, Reports& reports) {
    settle(report, reports);
    if (waiting_.size() >= kMostWaiting) settle(*waiting_.front(), reports);
    waiting_.push_back(&report);
  }

  void symbol(const FrameText& frame, const Line& line, Reports& reports) {
    const Symbol symbol{reports.stacks().intern(frame, line.origin), frame.address, line.origin,
                        waiting_.back()};
    if (waiting_.size() == 1 && symbols_.empty()) {
      reports.add_frame(*waiting_[0], symbol.frame, symbol.address, symbol.origin);
      waiting_.clear();
    } else if (symbols_.size() < kMostWaiting) {
      symbols_.push_back(symbol);
    }
  }

  // The report's last symbol has been written, so it is among those that wait.
  void settle(Report& report, Reports& reports) {
    if (std::erase(waiting_, &report) == 0 || symbols_.empty()) return;
    const auto best = std::ranges::min_element(symbols_, {}, [&](const Symbol& symbol) {
      // Libraries lie within a few gigabytes of each other, and those of another process far away.
      return std::pair(std::min<std::uint64_t>(report.distance_to(symbol.address) >> 28, 64),
                       symbol.after != &report);
    });
    reports.add_frame(report, best->frame, best->address, best->origin);
    symbols_.erase(best);
    if (waiting_.empty()) symbols_.clear();
  }

  void finish(Reports& reports) {
    // A rank whose last line was cut off must not take another's symbol.
    for (const Symbol& symbol : std::vector(symbols_)) settle(*symbol.after, reports);
    while (!waiting_.empty()) settle(*waiting_.back(), reports);
  }

  [[nodiscard]] bool expects_symbol() const { return !waiting_.empty(); }

 private:
  struct Symbol {
    FrameId frame;
    std::optional<std::uint64_t> address;
    Origin origin;
    Report* after;  // whose label came last before it
  };
  std::vector<Report*> waiting_;
  std::vector<Symbol> symbols_;
};

// Takes "[ 3]" off the front, and returns the first such number.
std::optional<int> take_numbers(std::string_view& text) {
  std::optional<int> first;
  while (text.starts_with('[') && text.find(']') <= 4) {
    const auto number = number_in(trimmed(text.substr(1, text.find(']') - 1)));
    if (!number) break;
    first = first.value_or(*number);
    text = trimmed(text.substr(text.find(']') + 1));
  }
  return first;
}

std::optional<int> last_number(std::string_view text) {
  return number_in(text.substr(text.rfind('(') + 1));
}

class OpenMpi {
 public:
  Claim read(Line& line, Reports& reports) {
    const bool in_trace = read_frame(line, reports) || read_signal(line, reports);
    if (!in_trace && !read_notice(line, reports)) return Claim::none;
    if (!proof_) proof_ = line;
    // A notice stays part of the help text that it may stand in.
    return in_trace ? Claim::block : Claim::none;
  }

  void finish(Reports& reports) {
    backtraces_.finish(reports);
    // Spectrum MPI prints the same, so anything else in the log has the first word.
    if (proof_) reports.prove("mpi.vendor", "openmpi", *proof_);
  }

 private:
  bool read_frame(Line& line, Reports& reports) {
    std::string_view text = line.text;
    const auto number = take_numbers(text);
    const auto frame = symbols_frame(text);
    if (line.writer.pid && (number || text.empty() || frame)) {
      Report* report = reports.latest(kFormat, line);
      if (!report && number && (frame || text.empty())) {
        report = &reports.open(kFormat, line, Report::Trace::handler);
        report->headless = number > 0;
      }
      if (!report) return false;
      backtraces_.label(*report, reports);
    } else if (!backtraces_.expects_symbol() || (!frame && !text.empty()) || line.writer.pid) {
      return false;
    }
    if (line.bracketed && !line.writer.pid) line.writer.rank.reset();
    if (frame) backtraces_.symbol(*frame, line, reports);
    return frame || number || line.labelled;
  }

  bool read_signal(const Line& line, Reports& reports) {
    const std::string_view text = line.text;
    const auto report = [&]() -> Report& {
      return reports.latest_or_open(kFormat, line, Report::Trace::handler);
    };
    if (text.starts_with("*** Process received signal")) {
      reports.open(kFormat, line, Report::Trace::handler).state = State::crashed;
    } else if (text.starts_with("Signal: ")) {
      const auto signal =
          contains(text, ")") ? last_number(text.substr(0, text.find(')'))) : signal_in(text.substr(8));
      if (!signal) return false;
      report().died_of(signal);
    } else if (text.starts_with("Signal code: ")) {
      if (text.ends_with(')')) report().signal_code = last_number(text);
      // Only one signal has these codes, so the line that names it may be missing.
      if (has<"Address not mapped|Invalid permissions">(text)) report().died_of(SIGSEGV);
    } else if (text.starts_with("Failing at address: ")) {
      report().fault_address = contains(text, "(nil)") ? 0 : number_in<std::uint64_t>(text.substr(20));
    } else if (text.starts_with("*** End of error message")) {
      backtraces_.settle(report(), reports);
      report().closed = true;
    } else {
      return false;
    }
    return true;
  }

  static bool read_notice(Line& line, Reports& reports) {
    // These come from mpirun, which is no rank.
    if (has<R"(sent help message|Set MCA parameter|total process(es)? (killed|failed)|\[\[\d+,0\],\d+\]|\[prte\w*-\S+@0,\d+\])">(
            line.text)) {
      line.writer = {};
      return false;
    }
    if (!has<R"(noticed that|Process name:|MPI_ABORT was|exited due to|\*\*\* )">(line.text)) return false;
    if (read_ending<
            R"(noticed that (?:process|job) rank (?P<rank>\d+) with PID (?P<pid>\d+) on node (?P<host>\S+) exited on signal (?P<signal>\d+))">(
            line, reports) ||
        read_ending<R"(Process name: \[\S+,(?P<rank>\d+)\] Exit code: (?P<status>\d+))">(line, reports) ||
        read_ending<
            R"(exited due to process rank (?P<rank>\d+) with PID (?P<pid>\d+) on node (?P<host>\S+) exiting)">(
            line, reports, State::exited)) {
      reports.prove("job.launcher", "openmpi", line);
      return true;
    }
    if (read_ending<R"(MPI_ABORT was invoked on rank (?P<rank>\d+) in communicator MPI_COMM_WORLD)">(
            line, reports, State::aborted))
      return true;
    if (const auto reporter = match<R"(^\*\*\* reported by process \[\d+,(\d{1,7})\])">(line.text)) {
      ProcessId id = line.writer;
      id.rank = reporter.number(1);
      reports.notice(id, line).state = State::aborted;
      return true;
    }
    return read_ending<R"(^\*\*\* (?:An error occurred in MPI_|The MPI_\w+\(\) function was called))">(
        line, reports, State::aborted);
  }

  Backtraces backtraces_;
  std::optional<Line> proof_;
};

}  // namespace

Dialect openmpi_dialect() {
  const auto reader = std::make_shared<OpenMpi>();
  return {.triggers = {"Process received signal", "Signal: ", "Signal code: ", "Failing at address",
                       "End of error message", "noticed that ", "Process name:", "MPI_ABORT was",
                       "exited due to", "*** reported by", "*** An error occurred", "*** The MPI_", ")[0x"},
          .openers = R"(Signal(?: code)?: |Failing at address|\*\*\* \w|Process name: )",
          .read = [=](Line& line, Reports& reports) { return reader->read(line, reports); },
          .finish = [=](Reports& reports) { reader->finish(reports); },
          .reads_labelled = true,
          .reads_help = true};
}

}  // namespace inquest::logs
