#include "analyzer/read/log/runs.h"

#include <algorithm>
#include <unordered_set>

namespace inquest::logs {
namespace {

constexpr std::size_t kMostSections = 200;

struct Section {
  bool has_output = false;
  bool names_a_failure = false;
  std::unordered_set<std::int64_t> pids;
};

}  // namespace

int Runs::start_section(bool at_launch) {
  if (at_launch_.size() < kMostSections) at_launch_.push_back(at_launch);
  return static_cast<int>(at_launch_.size() - 1);
}

void Runs::renumber(std::deque<Report>& reports, std::deque<WrittenMessage>& messages, int second_run) const {
  if (at_launch_.size() == 1) return;
  std::vector<Section> sections(at_launch_.size());
  for (const WrittenMessage& written : messages) sections[written.message.run].has_output = true;
  for (const Report& report : reports) {
    Section& section = sections[report.run];
    section.has_output = true;
    section.names_a_failure |= report.state != State::running && (report.id.pid || report.id.rank);
    if (report.id.pid) section.pids.insert(*report.id.pid);
  }

  // People paste the parts of one run with remarks in between, so prose alone starts no run.
  std::vector<int> runs;
  Section current;
  bool launched = false;
  int run = 0;
  for (Section& section : sections) {
    launched |= at_launch_[runs.size()];
    const bool shares_a_pid =
        std::ranges::any_of(section.pids, [&](auto pid) { return current.pids.contains(pid); });
    const bool is_new = launched ? current.has_output && section.has_output
                                 : current.names_a_failure && section.names_a_failure;
    if (is_new && !shares_a_pid) {
      run = std::max(run + 1, second_run);
      current = {};
    }
    launched &= !section.has_output;
    current.has_output |= section.has_output;
    current.names_a_failure |= section.names_a_failure;
    current.pids.merge(section.pids);
    runs.push_back(run);
  }
  for (Report& report : reports) report.run = runs[report.run];
  for (WrittenMessage& written : messages) written.message.run = runs[written.message.run];
}

}  // namespace inquest::logs
