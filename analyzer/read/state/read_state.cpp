#include "analyzer/read/state/read_state.h"

#include <algorithm>

#include "analyzer/case/ascii.h"
#include "analyzer/case/literal_set.h"
#include "analyzer/read/state/dialect.h"
#include "analyzer/read/state/gpu_support.h"
#include "analyzer/read/state/shell_text.h"

namespace inquest {
namespace {

struct Entry {
  explicit Entry(std::unique_ptr<state::Dialect> made)
      : dialect(std::move(made)), triggers(dialect->triggers()) {}

  std::unique_ptr<state::Dialect> dialect;
  std::vector<std::string_view> triggers;
};

// A line goes to each in turn until one claims it. What a later one finishes with has the last word.
std::vector<Entry> all_dialects(Facts& facts, std::vector<Command>& commands) {
  using namespace state;
  std::vector<Entry> all;
  for (const auto make : {doctor_dialect, sacct_dialect, ompi_info_dialect, mpi_versions_dialect,
                          ucx_info_dialect, nvidia_smi_table_dialect, nvidia_smi_query_dialect,
                          nvidia_driver_dialect, ldd_dialect, modules_dialect, environment_dialect}) {
    all.emplace_back(make(facts));
  }
  all.emplace_back(launch_dialect(facts, commands));
  return all;
}

// Tagged with their dialects' places. Unlike the triggers themselves, it ignores case.
const LiteralSet& triggers_of_all(const std::vector<Entry>& entries) {
  static const LiteralSet all = [&] {
    LiteralSet set;
    for (LiteralSet::Tag place = 0; place < entries.size(); ++place) {
      for (const std::string_view trigger : entries[place].triggers) set.add(trigger, place);
    }
    return set;
  }();
  return all;
}

}  // namespace

struct StateReader::Dialects {
  Facts& facts;
  std::vector<Entry> entries;
  std::string previous;
  int to_skip = 0;  // at most this many more lines are output that someone only expects
};

StateReader::StateReader(Facts& facts, std::vector<Command>& commands)
    : dialects_(new Dialects{facts, all_dialects(facts, commands)}) {}

StateReader::~StateReader() = default;

bool StateReader::read(std::string_view line, Origin origin) {
  const state::Line given{trimmed(line), origin, dialects_->previous};
  const auto holds = [&](std::string_view trigger) {
    return given.text.find(trigger) != std::string_view::npos;
  };
  constexpr int kLongestExpectation = 6;
  int& to_skip = dialects_->to_skip;
  if (given.text.empty()) {
    to_skip = 0;
  } else {
    to_skip =
        state::announces_expected_output(given.previous) ? kLongestExpectation : std::max(0, to_skip - 1);
  }
  const std::vector<LiteralSet::Tag> suspects = triggers_of_all(dialects_->entries).find(given.text);
  const bool claimed = to_skip == 0 && std::ranges::any_of(dialects_->entries, [&](const Entry& entry) {
                         const bool triggered =
                             std::ranges::binary_search(suspects, &entry - dialects_->entries.data()) &&
                             std::ranges::any_of(entry.triggers, holds);
                         return (triggered || entry.dialect->in_block()) && entry.dialect->read(given);
                       });
  if (!given.text.empty()) dialects_->previous = given.text;
  return claimed;
}

bool StateReader::in_block() const {
  return std::ranges::any_of(dialects_->entries,
                             [](const Entry& entry) { return entry.dialect->in_block(); });
}

void StateReader::finish() {
  for (const Entry& entry : dialects_->entries) entry.dialect->finish();
  note_gpu_switches(dialects_->facts, dialects_->facts);
}

std::span<const std::string_view> state_triggers() {
  static const auto triggers = [] {
    Facts facts;
    std::vector<Command> commands;
    std::vector<std::string_view> all;
    for (const Entry& entry : all_dialects(facts, commands)) {
      all.insert(all.end(), entry.triggers.begin(), entry.triggers.end());
    }
    return all;
  }();
  return triggers;
}

void read_probe_output(std::string_view output, Origin origin, Facts& facts) {
  std::vector<Command> commands;
  StateReader reader(facts, commands);
  for (std::size_t start = 0, end = 0; start < output.size(); start = end + 1) {
    end = std::min(output.find('\n', start), output.size());
    reader.read(output.substr(start, end - start), origin);
  }
  reader.finish();
}

}  // namespace inquest
