#include "analyzer/doctor/json.h"

#include "analyzer/doctor/sheet.h"
#include "analyzer/report/json.h"
#include "analyzer/report/json_text.h"

namespace inquest::doctor {
namespace {

Json with_result(Json item, const Result& result) {
  item["outcome"] = to_string(result.outcome);
  item["detail"] = or_null(result.detail);
  item["problem"] = result.problem ? Json(*result.problem) : Json();
  return item;
}

Json trial_json(const Trial& trial) {
  return {
      {"text", trial.text}, {"command", trial.command}, {"worked", trial.worked}, {"detail", trial.detail}};
}

Json problem_json(const Problem& problem) {
  Json trials = Json::array();
  for (const Trial& trial : problem.trials) trials.push_back(trial_json(trial));
  return {{"outcome", to_string(problem.outcome)},
          {"check", or_null(problem.check)},
          {"fix", problem.cure() ? trial_json(*problem.cure()) : Json()},
          {"trials", trials},
          {"diagnosis", Json::parse(inquest::to_json(problem.diagnosis))},
          {"output", or_null(problem.output)},
          {"case", or_null(problem.folder)}};
}

}  // namespace

std::string to_json(const Examination& examination) {
  Json root = {{"schema", 1},
               {"healthy", examination.healthy()},
               {"verdict", verdict_of(examination)},
               {"launcher", examination.launcher},
               {"mpi", or_null(examination.mpi)},
               {"mpi_library", examination.mpi_library},
               {"hosts", examination.hosts},
               {"ranks", examination.ranks},
               {"gpu", examination.has_gpu},
               {"launches", examination.launches},
               {"checks", Json::array()},
               {"transfers", Json::array()},
               {"problems", Json::array()}};
  for (const Check& check : examination.checks)
    root["checks"].push_back(with_result(
        {{"name", check.name}, {"host", or_null(check.host)}, {"ranks", check.ranks}}, check.result));
  for (std::size_t place = 0; place < probe::kTransfers.size(); ++place) {
    const probe::Transfer& transfer = probe::kTransfers[place];
    root["transfers"].push_back(with_result({{"call", name_in(probe::kCallNames, transfer.call)},
                                             {"from", name_in(probe::kMemoryNames, transfer.from)},
                                             {"to", name_in(probe::kMemoryNames, transfer.to)},
                                             {"bytes", transfer.bytes()},
                                             {"between_nodes", transfer.between_nodes}},
                                            examination.transfers[place]));
  }
  for (const Problem& problem : examination.problems) root["problems"].push_back(problem_json(problem));
  return dumped(root);
}

}  // namespace inquest::doctor
