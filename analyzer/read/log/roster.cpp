#include "analyzer/read/log/roster.h"

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <utility>

#include "analyzer/read/log/identities.h"
#include "analyzer/read/log/match.h"

namespace inquest::logs {
namespace {

using Trace = Report::Trace;

constexpr std::size_t kMostProcesses = 120'000;
constexpr std::size_t kMostThreads = 16;
constexpr std::size_t kMostCandidates = 64;

bool is_anonymous(const ProcessId& id) {
  return !id.pid && !id.rank;
}

// Whether a notice could be about a process, by how each says that it ended.
bool ends_alike(const Process& process, const Report& notice) {
  if (process.signal && notice.signal) return process.signal == notice.signal;
  if (process.signal)
    return notice.exit_status == process.signal || notice.exit_status == 128 + *process.signal;
  // A debugger's stack does not say why it was taken.
  if (process.state == State::running) return notice.state <= State::aborted;
  if (process.state == State::crashed || notice.state == State::crashed) return process.state == notice.state;
  return (process.state == State::killed) == (notice.state == State::killed);
}

// A kill or an exit status after a failure is only the clean-up.
void note_end(Process& process, const Report& report) {
  if (report.state < process.state || process.origin.line == 0) process.origin = report.origin;
  if (report.signal && (report.state < process.state || (report.state == process.state && !process.signal))) {
    process.signal = report.signal;
    process.exit_status.reset();
  }
  process.state = std::min(process.state, report.state);
  if (!process.signal && !process.exit_status) process.exit_status = report.exit_status;
  if (!report.signal || process.signal != report.signal) return;
  // A handler that raises the signal again leaves the next one a code of its own and no address.
  if (report.signal_code && (!process.signal_code || (process.signal_code <= 0 && report.signal_code > 0)))
    process.signal_code = report.signal_code;
  if (!process.fault_address && report.signal_code.value_or(1) > 0)
    process.fault_address = report.fault_address;
}

bool is_abort(const Frame& frame) {
  return has<R"(^((__GI_)?(abort|__assert_fail)|ucs_fatal_error_\w+)$)">(frame.function);
}

void add_thread(Process& process, Thread thread) {
  const bool known = process.stack == thread.stack ||
                     std::ranges::count(process.other_threads, thread.stack, &Thread::stack) > 0;
  if (thread.stack && !known && process.other_threads.size() < kMostThreads)
    process.other_threads.push_back(std::move(thread));
}

class Roster {
 public:
  Roster(Reports& reports, Case& into) : reports_(reports.all()), stacks_(reports.stacks()), job_(into) {}

  void enrol(std::deque<WrittenMessage>& messages) {
    identify(messages);
    job_.processes.reserve(std::min(kMostProcesses, job_.processes.size() + reports_.size()));
    for (const bool bystanders : {false, true}) {
      for (Report& report : reports_) {
        if (!report.frames.empty() && (report.trace == Trace::bystander) == bystanders) add_trace(report);
      }
    }
    // Those that say most about whom they mean go first.
    add_notices([](const ProcessId& id) { return id.pid.has_value(); });
    add_notices([](const ProcessId& id) { return !id.pid && id.rank; });
    add_notices(is_anonymous);
    reports_.clear();
    for (; !messages.empty(); messages.pop_front()) add_message(messages.front());
    for (std::size_t index = 0; index < job_.processes.size(); ++index) {
      set_remark_aside(index);
      infer_end(index);
    }
    if (overflowed_)
      job_.warnings.push_back(job_.sources.back() + ": only the first 120,000 processes were kept");
  }

 private:
  struct Entry {
    Trace trace = Trace::fault;  // of its stack
    bool claimed = false;        // by a notice that could not be matched by name
    bool uncertain = false;      // and might as well mean another, so that it lends no name
    bool interrupted = false;    // a signal handler printed its stack
  };

  void identify(std::deque<WrittenMessage>& messages) {
    Identities identities;
    for (std::size_t index = 0; index < job_.processes.size(); ++index) {
      const Process& process = job_.processes[index];
      entries_.emplace_back();
      file_under(process.id, process.run, index);
      if (!process.memory) identities.learn(process.id, process.run);
      if (process.memory) recorded_hosts_.insert(process.id.host);
      if (process.memory && process.id.pid)
        names_.try_emplace(key_of({.pid = process.id.pid}, process.run), index);
    }
    for (const Report& report : reports_) identities.learn(report.id, report.run);
    for (const WrittenMessage& written : messages) identities.learn(written.writer, written.message.run);
    for (Report& report : reports_) identities.complete(report.id, report.run);
    for (WrittenMessage& written : messages) identities.complete(written.writer, written.message.run);
  }

  void file_under(const ProcessId& id, int run, std::size_t index) {
    for (const auto key : {Identities::pid_key(id, run), Identities::rank_key(id, run)}) {
      if (key) names_.try_emplace(*key, index);
    }
  }

  [[nodiscard]] std::optional<std::size_t> find(const ProcessId& id, int run) const {
    for (const auto key : {Identities::pid_key(id, run), Identities::rank_key(id, run)}) {
      if (const auto found = key ? names_.find(*key) : names_.end(); found != names_.end())
        return found->second;
    }
    return std::nullopt;
  }

  // Where ranks left records, an unknown process is one of them under another name, or a launcher.
  [[nodiscard]] bool would_be_phantom(const ProcessId& id) const {
    if (id.rank) return false;
    return std::ranges::any_of(recorded_hosts_,
                               [&](const std::string& host) { return may_be_same_host(host, id.host); });
  }

  std::optional<std::size_t> create(const ProcessId& id, int run) {
    if (would_be_phantom(id)) return std::nullopt;
    overflowed_ |= job_.processes.size() >= kMostProcesses;
    if (overflowed_) return std::nullopt;
    job_.processes.push_back({.id = id, .run = run});
    entries_.emplace_back();
    file_under(id, run, entries_.size() - 1);
    return entries_.size() - 1;
  }

  void name(std::size_t index, const ProcessId& id) {
    ProcessId& own = job_.processes[index].id;
    if (own.host.empty()) own.host = id.host;
    if (!own.pid) own.pid = id.pid;
    if (!own.rank) own.rank = id.rank;
  }

  void add_trace(Report& report) {
    if (report.outermost_first) std::ranges::reverse(report.frames);
    const Stacks::Parts& parts =
        stacks_.assemble(report.frames, report.trace == Trace::handler && !report.headless);
    const auto& stack = parts.stack;
    auto index = find(report.id, report.run);
    // A tool repeats its complaints, and a debugger lists every thread.
    const bool minor = report.trace <= Trace::remark && is_anonymous(report.id);
    if (minor && report.trace == Trace::bystander && last_anonymous_) index = last_anonymous_;
    if (minor && !index && !anonymous_remarks_.insert({report.run, stack.get()}).second) return;
    if (!index) index = create(report.id, report.run);
    if (!index || job_.processes[*index].memory) return;
    if (is_anonymous(report.id)) last_anonymous_ = index;

    Process& process = job_.processes[*index];
    name(*index, report.id);
    note_end(process, report);
    entries_[*index].interrupted |= parts.interrupted || report.trace == Trace::handler;
    const Trace trace =
        report.headless ? std::min(report.trace, Trace::script) : std::min(report.trace, Trace::fault);
    const Stack& known = process.frames();
    // A reply often quotes a trace again, in part or in full.
    const bool extends = stack && trace == entries_[*index].trace && known.size() < stack->size() &&
                         std::equal(known.begin(), known.end(), stack->begin());
    Thread other{report.tid.value_or(0), "", stack};
    if (stack && (!process.stack || trace > entries_[*index].trace || extends)) {
      other = {0, "", extends ? nullptr : process.stack};
      process.stack = stack;
      process.stack_origin = report.stack_origin;
      entries_[*index].trace = trace;
    }
    add_thread(process, std::move(other));
    add_thread(process, {0, "signal handler", parts.handler});
  }

  // The processes that a notice may be about although they share no name with it.
  std::vector<std::size_t> candidates_for(const Report& notice, std::deque<std::size_t>& pool) {
    while (!pool.empty() && entries_[pool.front()].claimed) pool.pop_front();
    std::vector<std::size_t> found;
    for (std::size_t place = 0; place < std::min(pool.size(), kMostCandidates) && found.size() < 2; ++place) {
      const Process& process = job_.processes[pool[place]];
      const bool differs = (process.id.pid && notice.id.pid) || (process.id.rank && notice.id.rank);
      const bool survived = process.stack && entries_[pool[place]].trace == Trace::remark;
      if (!entries_[pool[place]].claimed && !differs && !survived && process.run == notice.run &&
          ends_alike(process, notice))
        found.push_back(pool[place]);
    }
    return found;
  }

  static std::optional<std::uint64_t> host_key(const ProcessId& id, int run) {
    return Identities::pid_key({id.host, 0}, run);
  }

  void add_notices(bool (*selects)(const ProcessId&)) {
    pools_.clear();
    for (std::size_t index = 0; index < job_.processes.size(); ++index) {
      const Process& process = job_.processes[index];
      if (process.id.pid && process.id.rank) continue;
      pools_[host_key(process.id, process.run)].push_back(index);
      pools_[std::nullopt].push_back(index);
    }
    std::vector<const Report*> notices;
    std::map<std::pair<int, State>, std::set<std::uint64_t>> strangers;
    for (const Report& report : reports_) {
      if (!report.frames.empty() || report.state == State::running || !selects(report.id)) continue;
      notices.push_back(&report);
      auto& alike = strangers[{report.run, report.state}];
      if (alike.size() < 2 && !find(report.id, report.run)) alike.insert(key_of(report.id, report.run));
    }
    for (const Report* notice : notices) {
      auto index = find(notice->id, notice->run);
      if (!index) index = place_stranger(*notice, strangers[{notice->run, notice->state}].size() == 1);
      if (!index || job_.processes[*index].memory) continue;
      if (!entries_[*index].uncertain) name(*index, notice->id);
      note_end(job_.processes[*index], *notice);
    }
  }

  // A notice that names no known process is about one that ended in the same way, or else about a new one.
  std::optional<std::size_t> place_stranger(const Report& notice, bool is_only_one) {
    if (is_anonymous(notice.id) && is_old_news(notice)) return std::nullopt;
    auto found = candidates_for(
        notice, pools_[notice.id.host.empty() ? std::nullopt : host_key(notice.id, notice.run)]);
    if (found.empty()) found = candidates_for(notice, pools_[host_key({}, notice.run)]);
    if (found.empty()) return create(notice.id, notice.run);
    entries_[found[0]].claimed = true;
    entries_[found[0]].uncertain = found.size() > 1 || !is_only_one;
    file_under(notice.id, notice.run, found[0]);
    return found[0];
  }

  // "Segmentation fault" from a shell adds nothing if some process is known to have died of it.
  bool is_old_news(const Report& notice) {
    if (!anonymous_ends_.insert({notice.run, notice.state, notice.signal}).second) return true;
    return std::ranges::any_of(job_.processes, [&](const Process& process) {
      const bool same = notice.signal ? process.signal == notice.signal : process.state <= notice.state;
      return process.run == notice.run && same;
    });
  }

  void add_message(WrittenMessage& written) {
    const int run = written.message.run;
    auto index = find(written.writer, run);
    // Beside records, a writer with no rank, stack or end is a launcher or its daemon, on whichever host.
    if (!index && (written.writer.rank || (written.writer.pid && recorded_hosts_.empty()))) {
      index = create(written.writer, run);
      if (index) job_.processes[*index].origin = written.message.origin;
    }
    std::vector<Message>& into = index ? job_.processes[*index].messages : job_.messages;
    const auto recent = into.end() - std::min<std::ptrdiff_t>(std::ssize(into), 256);
    const auto same = [&](const Message& other) {
      return other.run == run && other.text == written.message.text;
    };
    if (std::none_of(recent, into.end(), same)) into.push_back(std::move(written.message));
  }

  // Where a tool once complained is not where the process failed.
  void set_remark_aside(std::size_t index) {
    Process& process = job_.processes[index];
    if (entries_[index].trace == Trace::remark && process.signal && process.state == State::crashed)
      add_thread(process, {0, "", std::exchange(process.stack, nullptr)});
  }

  // An excerpt may have lost the line that names the signal. The stack still shows that there was one.
  void infer_end(std::size_t index) {
    Process& process = job_.processes[index];
    if (process.memory || process.state != State::running || entries_[index].trace == Trace::remark) return;
    if (std::ranges::any_of(process.frames(), is_abort)) {
      process.signal = SIGABRT;
      process.state = State::aborted;
    } else if (entries_[index].interrupted) {
      process.state = State::crashed;
    }
  }

  std::deque<Report>& reports_;
  Stacks& stacks_;
  Case& job_;
  std::vector<Entry> entries_;  // beside Case::processes
  std::unordered_map<std::uint64_t, std::size_t> names_;
  // Processes that lack a pid or a rank: by their host, and all of them under no key.
  std::map<std::optional<std::uint64_t>, std::deque<std::size_t>> pools_;
  std::set<std::string> recorded_hosts_;
  std::set<std::pair<int, const Stack*>> anonymous_remarks_;
  std::set<std::tuple<int, State, std::optional<int>>> anonymous_ends_;
  std::optional<std::size_t> last_anonymous_;
  bool overflowed_ = false;
};

}  // namespace

void enrol(Reports& reports, std::deque<WrittenMessage>& messages, Case& into) {
  Roster(reports, into).enrol(messages);
}

}  // namespace inquest::logs
