#pragma once

#include <fmt/format.h>

#include <set>

#include "tests/jobs/job.h"

namespace inquest::jobs {

// What `inquest doctor --format json` printed.
class Examination {
 public:
  explicit Examination(const Outcome& outcome)
      : status(outcome.status), json_(Json::parse(outcome.out, nullptr, false)) {
    if (json_.is_discarded()) throw std::runtime_error(outcome.out + outcome.err);
  }

  const Json& operator[](const char* key) const { return json_.at(key); }

  // The first row with that name.
  [[nodiscard]] Json check(const std::string& name) const {
    for (const Json& row : json_["checks"]) {
      if (row["name"] == name) return row;
    }
    throw std::runtime_error("no check " + name + " in\n" + summary());
  }

  [[nodiscard]] std::string verdict_on(const std::string& name) const {
    const Json problem = check(name)["problem"];
    return problem.is_null() ? "" : verdict_of(json_["problems"][problem.get<std::size_t>()]["diagnosis"]);
  }

  // Those that have all the values of `wanted`, and were not skipped.
  [[nodiscard]] std::vector<Json> transfers(const Json::object_t& wanted) const {
    std::vector<Json> found;
    for (const Json& transfer : json_["transfers"]) {
      const auto fits = [&](const auto& entry) { return transfer[entry.first] == entry.second; };
      if (transfer["outcome"] != "skipped" && std::ranges::all_of(wanted, fits)) found.push_back(transfer);
    }
    return found;
  }

  [[nodiscard]] std::set<std::string> outcomes(const Json::object_t& wanted) const {
    std::set<std::string> found;
    for (const Json& transfer : transfers(wanted)) found.insert(transfer["outcome"].get<std::string>());
    return found;
  }

  // A machine may have warnings of its own.
  [[nodiscard]] std::vector<Json> failures() const {
    std::vector<Json> found;
    for (const Json& problem : json_["problems"]) {
      if (problem["outcome"] != "warning") found.push_back(problem);
    }
    return found;
  }

  [[nodiscard]] Json failure() const {
    if (failures().size() != 1) throw std::runtime_error("not one failure in\n" + summary());
    return failures()[0];
  }

  // All that matters, on a screen or two.
  [[nodiscard]] std::string summary() const {
    Json brief = json_;
    for (const char* key : {"checks", "transfers", "problems"}) brief.erase(key);
    std::string text = brief.dump() + '\n';
    for (const Json& row : json_["checks"]) text += row.dump() + '\n';
    for (const std::string& outcome : outcomes({})) {
      text += outcome + ':';
      for (const Json& one : transfers({{"outcome", outcome}})) {
        text += fmt::format(" {}:{}>{}:{}{}", one["call"].get<std::string>().substr(4),
                            one["from"].get<std::string>(), one["to"].get<std::string>(),
                            one["bytes"].get<int>(), one["between_nodes"] ? ":between" : "");
      }
      text += '\n';
    }
    for (Json problem : json_["problems"]) {
      Json& diagnosis = problem["diagnosis"];
      diagnosis = {diagnosis["headline"], verdict_of(diagnosis),
                   diagnosis["findings"].empty() ? Json() : diagnosis["findings"][0]["evidence"],
                   diagnosis["warnings"]};
      text += problem.dump() + '\n';
    }
    return text;
  }

  int status;

 private:
  Json json_;
};

}  // namespace inquest::jobs
