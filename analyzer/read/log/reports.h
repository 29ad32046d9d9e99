#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/read/log/line.h"
#include "analyzer/read/log/stacks.h"

namespace inquest::logs {

// What one printer says about one process: how it ended, where it was, or both.
struct Report {
  // What the frames show, the least telling first.
  enum class Trace {
    bystander,  // a thread that did not fail
    remark,     // a tool's complaint that the process survives
    script,     // calls as an interpreter or a library keeps track of them
    error,      // a tool's report of a bad access
    fault,      // the machine's stack as the process failed
    handler,    // the same, printed by a signal handler whose own frames come first
  };

  ProcessId id;
  int run = 0;
  Origin origin;
  State state = State::running;
  std::optional<int> signal;
  std::optional<int> signal_code;
  std::optional<std::uint64_t> fault_address;
  std::optional<int> exit_status;
  std::optional<std::int64_t> tid;

  Trace trace = Trace::fault;
  std::vector<FrameId> frames;
  Origin stack_origin;
  bool outermost_first = false;
  bool headless = false;  // the innermost frames were cut off
  bool closed = false;    // no more frames follow
  int last_number = -1;
  std::uint64_t last_line = 0;
  std::vector<std::uint64_t> regions;  // where its frames lie, to tell it from one that is interleaved

  // Both return the report, and do nothing without a value.
  Report& died_of(std::optional<int> fatal_signal);
  Report& exited_with(std::optional<int> status);

  // How far an address is from this report's frames; the greatest value if it has none.
  [[nodiscard]] std::uint64_t distance_to(std::optional<std::uint64_t> address) const;
};

// One process in one run of a log, by the best that is known of it.
std::uint64_t key_of(const ProcessId& id, int run);

// The reports of one log, as its dialects find them. References stay valid.
class Reports {
 public:
  explicit Reports(Facts& facts) : facts_(facts), stacks_(facts) {}

  // Starts a report that `format` is printing about the writer of a line.
  Report& open(std::string_view format, const Line& line, Report::Trace trace = Report::Trace::fault);
  // The writer's last report in a format, unless it is closed.
  Report* latest(std::string_view format, const Line& line);
  Report& latest_or_open(std::string_view format, const Line& line,
                         Report::Trace trace = Report::Trace::fault);
  // The report that a numbered frame continues, of several that may be interleaved; or a new one.
  Report& continued_by(std::string_view format, const Line& line, int number, const FrameText& frame);

  // What a launcher or a shell says of another process.
  Report& notice(ProcessId id, const Line& line);

  void add_frame(Report& report, const FrameText& frame, Origin origin);
  void add_frame(Report& report, FrameId frame, std::optional<std::uint64_t> address, Origin origin);

  // Sets a fact that a line proves, unless it is known.
  void prove(std::string_view fact, const FactValue& value, const Line& line);

  [[nodiscard]] bool knows_other(std::string_view fact, const FactValue& value) const;

  // Frees what only finds the reports that are being printed.
  void close_all() { recent_ = {}; }

  void start_run(int run) { run_ = run; }
  [[nodiscard]] int run() const { return run_; }
  std::deque<Report>& all() { return reports_; }
  Stacks& stacks() { return stacks_; }
  [[nodiscard]] bool overflowed() const { return overflowed_ || stacks_.overflowed(); }

 private:
  std::vector<Report*>& recent(std::string_view format, const Line& line);

  Facts& facts_;
  Stacks stacks_;
  int run_ = 0;
  std::deque<Report> reports_;
  std::unordered_map<std::uint64_t, std::vector<Report*>> recent_;
  Report discarded_;
  std::size_t frame_count_ = 0;
  bool overflowed_ = false;
};

}  // namespace inquest::logs
