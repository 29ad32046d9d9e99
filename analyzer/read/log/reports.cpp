#include "analyzer/read/log/reports.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <limits>

namespace inquest::logs {
namespace {

constexpr std::size_t kMostReports = 160'000;
constexpr std::size_t kDeepestStack = 256;
constexpr std::size_t kMostFrames = 6'000'000;
constexpr std::size_t kMostInterleaved = 64;
constexpr std::size_t kMostRegions = 3;
constexpr std::uint64_t kRegion = 1ULL << 32;

}  // namespace

Report& Report::died_of(std::optional<int> fatal_signal) {
  if (fatal_signal > 0 && fatal_signal <= 64) {
    signal = fatal_signal;
    state = state_after(fatal_signal.value_or(0));
  }
  return *this;
}

Report& Report::exited_with(std::optional<int> status) {
  if (!status) return *this;
  // A shell adds 128 to a signal, and Python negates it.
  const int fatal = *status < 0 ? -*status : *status - 128;
  if (fatal == SIGKILL || fatal == SIGTERM || state_after(fatal) != State::killed) return died_of(fatal);
  state = std::min(state, State::exited);
  exit_status = status;
  return *this;
}

std::uint64_t Report::distance_to(std::optional<std::uint64_t> address) const {
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  if (!address) return least;
  for (const std::uint64_t region : regions)
    least = std::min(least, std::max(region, *address) - std::min(region, *address));
  return least;
}

std::uint64_t key_of(const ProcessId& id, int run) {
  const std::array<std::int64_t, 3> numbers = {run, id.pid.value_or(-1), id.pid ? -1 : id.rank.value_or(-1)};
  const std::uint64_t seed = id.pid ? XXH3_64bits(id.host.data(), id.host.size()) : 0;
  return XXH3_64bits_withSeed(numbers.data(), sizeof numbers, seed);
}

Report& Reports::notice(ProcessId id, const Line& line) {
  overflowed_ |= reports_.size() >= kMostReports;
  Report& report = reports_.size() >= kMostReports ? discarded_ : reports_.emplace_back();
  return report = {.id = std::move(id), .run = run_, .origin = line.origin};
}

std::vector<Report*>& Reports::recent(std::string_view format, const Line& line) {
  const std::uint64_t key = XXH3_64bits_withSeed(format.data(), format.size(), key_of(line.writer, run_));
  return recent_[recent_.size() < kMostReports || recent_.contains(key) ? key : 0];
}

Report& Reports::open(std::string_view format, const Line& line, Report::Trace trace) {
  Report& report = notice(line.writer, line);
  report.trace = trace;
  report.tid = line.tid;
  std::vector<Report*>& open = recent(format, line);
  if (open.size() >= kMostInterleaved) open.erase(open.begin());
  open.push_back(&report);
  return report;
}

Report* Reports::latest(std::string_view format, const Line& line) {
  const std::vector<Report*>& open = recent(format, line);
  return open.empty() || open.back()->closed ? nullptr : open.back();
}

Report& Reports::latest_or_open(std::string_view format, const Line& line, Report::Trace trace) {
  Report* report = latest(format, line);
  return report ? *report : open(format, line, trace);
}

Report& Reports::continued_by(std::string_view format, const Line& line, int number, const FrameText& frame) {
  Report* best = nullptr;
  Report* last = latest(format, line);
  for (Report* report : recent(format, line)) {
    if (report->closed || report->outermost_first || report->last_number != number - 1) continue;
    // Without an address to go by, a trace that was cut off long ago must not take the frame.
    const bool nearer = !best || report->distance_to(frame.address) < best->distance_to(frame.address);
    if (nearer || (report == last && number > 0 &&
                   best->distance_to(frame.address) == last->distance_to(frame.address)))
      best = report;
  }
  if (!best && last && number > last->last_number && !last->outermost_first) best = last;
  if (!best && last &&
      (last->outermost_first ? number < last->last_number
                             : number == last->last_number - 1 && last->frames.size() == 1)) {
    best = last;
    best->outermost_first = true;
  }
  if (!best) best = &open(format, line);
  if (best->frames.empty() || best->outermost_first) best->headless = number > 2;
  best->last_number = number;
  return *best;
}

void Reports::add_frame(Report& report, const FrameText& frame, Origin origin) {
  add_frame(report, stacks_.intern(frame, origin), frame.address, origin);
}

void Reports::add_frame(Report& report, FrameId frame, std::optional<std::uint64_t> address, Origin origin) {
  if (report.frames.empty()) report.stack_origin = origin;
  report.last_line = origin.line;
  if (report.frames.size() >= kDeepestStack) {
    if (!report.outermost_first) return;
    report.frames.erase(report.frames.begin());
  } else if (++frame_count_ > kMostFrames) {
    overflowed_ = true;
    return;
  }
  report.frames.push_back(frame);
  if (address && report.regions.size() < kMostRegions && report.distance_to(address) > kRegion)
    report.regions.push_back(*address);
}

void Reports::prove(std::string_view fact, const FactValue& value, const Line& line) {
  if (!facts_.find(fact)) facts_.set_if_unknown(fact, value, {line.text.substr(0, 300), line.origin});
}

bool Reports::knows_other(std::string_view fact, const FactValue& value) const {
  const Fact* known = facts_.find(fact);
  return known && known->value != value;
}

}  // namespace inquest::logs
