// The table that sacct prints, with any columns, padded or with -P.

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>

#include "analyzer/read/state/dialect.h"

namespace inquest::state {
namespace {

// The value of job.end for a state, which a narrow column ends with a plus; or empty.
std::string_view end_for(std::string_view cell) {
  constexpr auto kEnds =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"COMPLETED", "completed"},
                                                                    {"FAILED", "failed"},
                                                                    {"TIMEOUT", "timeout"},
                                                                    {"DEADLINE", "timeout"},
                                                                    {"OUT_OF_MEMORY", "out_of_memory"},
                                                                    {"OUT_OF_ME", "out_of_memory"},
                                                                    {"NODE_FAIL", "node_fail"},
                                                                    {"BOOT_FAIL", "node_fail"},
                                                                    {"PREEMPTED", "preempted"},
                                                                    {"CANCELLED", "cancelled"},
                                                                    {"REQUEUED", "requeued"}});
  const auto known = std::ranges::find(kEnds, cell.substr(0, cell.find_first_of(" +")),
                                       [](auto& pair) { return pair.first; });
  return known == kEnds.end() ? "" : known->second;
}

std::vector<std::string> cells_of(std::string_view text) {
  static const RE2 parsable(R"(([^|]*)\|)");
  static const RE2 padded(R"((CANCELLED by \d+|\S+))");
  const bool has_bars = text.find('|') != std::string_view::npos;
  const std::string whole = std::string(text) + (has_bars ? "|" : "");
  std::vector<std::string> cells;
  re2::StringPiece rest(whole);
  for (std::string cell; RE2::FindAndConsume(&rest, has_bars ? parsable : padded, &cell);)
    cells.push_back(cell);
  return cells;
}

class Sacct final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override { return {"JobID"}; }

  [[nodiscard]] bool in_block() const override { return !columns_.empty(); }

  // The lines stay messages too.
  bool read(const Line& line) override {
    static const LazyRE2 heading = {R"(JobID(?:Raw)?(?:[ |]+\w+)*[ |]+State(?:[ |]+\w+)*\|?)"};
    static const LazyRE2 row = {R"(^(\d+(?:_\d+)?)(\.[\w+]+)?[ |])"};
    std::string job;
    std::string step;
    if (RE2::FullMatch(line.text, *heading)) {
      columns_ = cells_of(line.text);
    } else if (in_block() && RE2::PartialMatch(line.text, *row, &job, &step)) {
      read_row(line, job, !step.empty());
    } else if (line.text.empty() || line.text.find_first_not_of("- ") != std::string_view::npos) {
      columns_.clear();
    }
    return false;
  }

  // A list of jobs does not say which one a ticket is about.
  void finish() override {
    if (jobs_.size() != 1) return;
    facts_.set_if_unknown("job.scheduler", "slurm");
    facts_.set_if_unknown("job.id", *jobs_.begin());
    const bool by_itself =
        !of_job_ || of_job_->value == FactValue("completed") || of_job_->value == FactValue("failed");
    if (const auto& end = by_itself && of_step_ ? of_step_ : of_job_)
      facts_.set("job.end", end->value, end->evidence);
  }

 private:
  void read_row(const Line& line, const std::string& job, bool is_step) {
    if (jobs_.size() < 2) jobs_.insert(job);
    // A later row of the job itself is a later attempt.
    if (!is_step) of_job_ = of_step_ = std::nullopt;
    const std::vector<std::string> cells = cells_of(line.text);
    // Empty cells of a padded table cannot be counted, and a job may be named like a state.
    std::vector<std::string_view> ends;
    std::vector<std::string> shown;
    const bool aligned = cells.size() == columns_.size();
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if ((!aligned || columns_[index] == "State") && !end_for(cells[index]).empty())
        ends.push_back(end_for(cells[index]));
      if (!cells[index].empty())
        shown.push_back(aligned ? columns_[index] + ' ' + cells[index] : cells[index]);
    }
    if (ends.size() != 1) return;
    const Fact end{std::string(ends[0]),
                   {fmt::to_string(fmt::join(shown, aligned ? ", " : " ")), line.origin, "Slurm"}};
    // Slurm calls a step cancelled whenever it ends its tasks, also after one has crashed.
    if (!is_step) {
      of_job_ = end;
    } else if (ends[0] == "out_of_memory" || ends[0] == "timeout" || ends[0] == "node_fail") {
      of_step_ = end;
    }
  }

  std::vector<std::string> columns_;
  std::set<std::string> jobs_;
  std::optional<Fact> of_job_;
  std::optional<Fact> of_step_;
};

}  // namespace

std::unique_ptr<Dialect> sacct_dialect(Facts& facts) {
  return std::make_unique<Sacct>(facts);
}

}  // namespace inquest::state
