#include "analyzer/read/bundle/log_excerpt.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include "analyzer/read/log/log_file.h"
#include "analyzer/read/log/read_log.h"

namespace inquest {
namespace {

constexpr std::size_t kAtEachEnd = 2 << 20;
constexpr std::size_t kInPassages = 16 << 20;
constexpr std::uint64_t kLinesBefore = 8;
constexpr std::uint64_t kLinesAfter = 100;  // for a stack

std::set<std::uint64_t> telling_lines(const std::string& path, const LinePatterns& wanted) {
  Case job;
  read_log_file(path, wanted, job);
  std::set<std::uint64_t> lines;
  const auto mark = [&](const auto& owner) {
    for (const Message& message : owner.messages) lines.insert(message.origin.line);
    for (const auto& [name, fact] : owner.facts.all()) lines.insert(fact.evidence.origin.line);
  };
  mark(job);
  for (const Process& process : job.processes) {
    mark(process);
    lines.insert({process.origin.line, process.stack_origin.line});
  }
  return lines;
}

class Excerpt {
 public:
  explicit Excerpt(std::set<std::uint64_t> telling) : telling_(std::move(telling)) {}

  void add(std::string_view text) {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
      text.remove_prefix(line.size());
      tail_.emplace_back(next_number_, line);
      tail_bytes_ += line.size();
      next_number_ += line.ends_with('\n') ? 1 : 0;
      while (tail_bytes_ > kAtEachEnd) retire(is_wanted(tail_.front().first));
    }
  }

  std::string finish() {
    while (!tail_.empty()) retire(true);
    return std::move(kept_);
  }

 private:
  [[nodiscard]] bool is_wanted(std::uint64_t number) const {
    if (kept_.size() < kAtEachEnd) return true;
    const auto near = telling_.lower_bound(number - std::min(number, kLinesAfter));
    return kept_.size() < kInPassages && near != telling_.end() && *near <= number + kLinesBefore;
  }

  void retire(bool keep) {
    const std::string& line = tail_.front().second;
    if (keep && left_out_ > 0) kept_ += fmt::format("[{} lines left out]\n", left_out_);
    if (keep) kept_ += line;
    left_out_ = keep ? 0 : left_out_ + 1;
    tail_bytes_ -= line.size();
    tail_.pop_front();
  }

  std::set<std::uint64_t> telling_;
  std::string kept_;
  std::deque<std::pair<std::uint64_t, std::string>> tail_;
  std::size_t tail_bytes_ = 0;
  std::uint64_t next_number_ = 1;
  std::uint64_t left_out_ = 0;
};

}  // namespace

std::string excerpt_of_log(const std::string& path, const LinePatterns& wanted,
                           std::vector<std::string>& warnings) {
  std::error_code ignored;
  const bool can_reread = path != "-" && std::filesystem::is_regular_file(path, ignored);
  Excerpt excerpt(can_reread ? telling_lines(path, wanted) : std::set<std::uint64_t>());
  std::vector<std::string> damage;
  logs::stream_log(path, [&](std::string_view text) { excerpt.add(text); }, damage);
  for (const std::string& warning : damage) warnings.push_back("a log" + warning.substr(path.size()));
  return excerpt.finish();
}

}  // namespace inquest
