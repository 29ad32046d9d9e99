#include "analyzer/doctor/answers.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <sstream>

namespace inquest::doctor {
namespace {

const RE2& answer_line() {
  static const RE2 pattern(fmt::format(R"({} (\S+) (\d+) ([a-z_]+) ?(.*?)\r?$)", probe::kName), RE2::Latin1);
  return pattern;
}

struct Line {
  Key key;
  std::string value;
};

void read_transfer(const Line& line, std::size_t rank, Answers& answers) {
  static const RE2 parts(R"((\d+) ?(\w*) ?(.*))", RE2::Latin1);
  std::size_t place = 0;
  std::string defect;
  std::string description;
  if (!RE2::FullMatch(line.value, parts, &place, &defect, &description) || place >= probe::kTransfers.size())
    return;
  if (line.key != Key::wrong) {
    (line.key == Key::begin ? answers.begun
     : line.key == Key::end ? answers.ended
                            : answers.skipped)
        .insert(place);
    return;
  }
  // A damaged line still says that something was wrong.
  const auto* known = std::ranges::find(probe::kDefectNames, defect);
  answers.wrong.push_back({place, rank,
                           known == probe::kDefectNames.end()
                               ? probe::Defect::garbled
                               : probe::Defect(known - probe::kDefectNames.begin()),
                           description});
}

}  // namespace

std::string Rank::text(Key key) const {
  const auto found = values.find(key);
  return found == values.end() ? "" : found->second;
}

std::optional<std::int64_t> Rank::number(Key key) const {
  static const RE2 whole(R"((-?\d+))");
  std::int64_t value = 0;
  return RE2::FullMatch(text(key), whole, &value) ? std::optional(value) : std::nullopt;
}

bool Answers::complete(std::size_t transfers) const {
  std::int64_t announced = 0;
  for (const Rank& rank : ranks) {
    if (!rank.has(Key::done) || rank.number(Key::ranks) > std::ssize(ranks)) return false;
    announced += rank.number(Key::done).value_or(0);
  }
  return !ranks.empty() && announced == std::ssize(wrong) && ended.size() + skipped.size() == transfers;
}

Answers read_answers(std::string_view output) {
  std::map<std::pair<std::string, std::int64_t>, std::pair<Rank, std::vector<Line>>> by_process;
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    std::string host;
    std::int64_t pid = 0;
    std::string name;
    std::string value;
    if (!RE2::PartialMatch(line, answer_line(), &host, &pid, &name, &value)) continue;
    const auto* known = std::ranges::find(probe::kKeyNames, name);
    if (known == probe::kKeyNames.end()) continue;
    const auto key = Key(known - probe::kKeyNames.begin());
    auto& [rank, transfers] =
        by_process.try_emplace({host, pid}, Rank{host, pid}, std::vector<Line>()).first->second;
    if (key >= Key::begin && key <= Key::wrong) {
      transfers.push_back({key, value});
    } else {
      rank.values.try_emplace(key, value);
    }
  }
  std::vector<std::pair<Rank, std::vector<Line>>> ordered;
  ordered.reserve(by_process.size());
  for (auto& [id, process] : by_process) ordered.push_back(std::move(process));
  std::ranges::stable_sort(ordered, {}, [](const auto& process) { return process.first.number(Key::rank); });
  Answers answers;
  for (auto& [rank, transfers] : ordered) {
    for (const Line& line : transfers) read_transfer(line, answers.ranks.size(), answers);
    answers.ranks.push_back(std::move(rank));
  }
  return answers;
}

std::string without_answers(std::string_view output) {
  std::string rest;
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    if (!RE2::PartialMatch(line, answer_line())) rest += line + '\n';
  }
  return rest;
}

}  // namespace inquest::doctor
