#include "analyzer/doctor/sheet.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "analyzer/diagnose/facts/wording.h"
#include "analyzer/report/phrases.h"
#include "analyzer/report/report.h"
#include "analyzer/report/terminal.h"
#include "analyzer/report/text.h"

namespace inquest::doctor {
namespace {

using probe::kTransfers;

std::string word_for(const Result& result) {
  constexpr std::array<std::string_view, 9> kWords = {"-",     "not run", "ok",     "warning", "FAILED",
                                                      "WRONG", "CRASH",   "CRASH*", "HANG"};
  const std::string word(probe::name_in(kWords, result.outcome));
  return result.problem ? fmt::format("{} [{}]", word, *result.problem + 1) : word;
}

std::string where(const std::vector<const Check*>& alike, const Examination& examination) {
  const Check& first = *alike.front();
  if (!first.ranks.empty())
    return fmt::format("{}, rank{} {}", first.host, first.ranks.size() == 1 ? "" : "s",
                       ranges_of(first.ranks));
  if (first.host.empty() || (alike.size() > 1 && alike.size() == examination.hosts.size())) return "all";
  // Every node that is at fault is named.
  if (alike.size() > 3 && !first.result.problem) return counted(alike.size(), "node");
  std::vector<std::string> hosts;
  hosts.reserve(alike.size());
  for (const Check* check : alike) hosts.push_back(check->host);
  return fmt::format("{}", fmt::join(hosts, ", "));
}

Table table_of_checks(const Examination& examination) {
  std::vector<std::vector<const Check*>> groups;
  std::map<std::tuple<std::string, std::vector<int>, std::string, std::string>, std::size_t> known;
  for (const Check& check : examination.checks) {
    const auto [entry, is_new] = known.try_emplace(
        {check.name, check.ranks, word_for(check.result), check.result.detail}, groups.size());
    (is_new ? groups.emplace_back() : groups[entry->second]).push_back(&check);
  }
  Table table{"Nodes", {{{"Check"}, {"Where"}, {"Result"}, {""}}}};
  for (const auto& alike : groups) {
    const Result& result = alike.front()->result;
    table.rows.push_back({{alike.front()->name},
                          {where(alike, examination)},
                          {word_for(result), result.outcome},
                          {result.detail}});
  }
  return table;
}

// kTransfers has the small and the large one side by side.
Cell cell_at(std::size_t place, const Examination& examination) {
  const Result& small = examination.transfers[place];
  const Result& large = examination.transfers[place + 1];
  const std::string first = word_for(small);
  const std::string second = word_for(large);
  return {first == second ? first : first + " / " + second, std::max(small.outcome, large.outcome)};
}

Table table_of_transfers(bool between_nodes, const Examination& examination) {
  Table table{between_nodes ? "Transfers between nodes" : "Transfers within a node", {{{"Memory"}}}};
  for (const std::string_view call : probe::kCallNames) table.rows[0].push_back({std::string(call)});
  for (std::size_t place = 0; place < kTransfers.size(); place += 2 * probe::kCallNames.size()) {
    const probe::Transfer& transfer = kTransfers[place];
    std::vector<Cell> row = {{std::string(name_in(probe::kMemoryNames, transfer.from))}};
    if (transfer.to != transfer.from)
      row[0].text += fmt::format(" to {}", name_in(probe::kMemoryNames, transfer.to));
    for (std::size_t call = 0; call < probe::kCallNames.size(); ++call)
      row.push_back(cell_at(place + (2 * call), examination));
    if (transfer.between_nodes == between_nodes &&
        std::ranges::max(row, {}, &Cell::outcome).outcome != Outcome::skipped)
      table.rows.push_back(std::move(row));
  }
  return table;
}

std::vector<std::string> notes_on_transfers(const Examination& examination) {
  const auto any = [&](Outcome outcome) {
    return std::ranges::count(examination.transfers, outcome, &Result::outcome) > 0;
  };
  std::vector<std::string> notes = {fmt::format(
      "Values were checked, in messages of {} and of {}. Where the two differ, a cell has small / large.",
      size_text(probe::kSmallBytes), size_text(probe::large_bytes(probe::Memory::host)))};
  if (any(Outcome::caught))
    notes.emplace_back(
        "* MPI accessed device memory with the CPU, which crashes a job. After the first crash this was "
        "caught, to save launches.");
  if (any(Outcome::not_run))
    notes.emplace_back(
        "Transfers like those that ended a launch were left for last; --crashes allows more launches.");
  if (!examination.has_gpu) notes.emplace_back("No GPU was used, so only host memory was tested.");
  if (examination.hosts.size() == examination.ranks)
    notes.emplace_back("No node had two ranks, so within a node each rank sent to itself.");
  if (examination.hosts.size() == 1)
    notes.emplace_back("The job had one node, so nothing was sent between nodes.");
  return notes;
}

Account account_of(std::size_t index, const Examination& examination) {
  const Problem& problem = examination.problems[index];
  const Places places = examination.places_of(index);
  Account account{fmt::format("[{}] {}: {}", index + 1, is_failure(problem.outcome) ? "Failure" : "Warning",
                              places.empty()       ? problem.check
                              : places.size() == 1 ? describe(kTransfers[places[0]])
                                                   : counted(places.size(), "transfer")),
                  to_text(problem.diagnosis, Detail::brief)};
  RE2::Replace(&account.text, "more with inquest analyze --full", "more with --format json");
  if (!problem.output.empty()) account.text += "\nThe output ended\n" + problem.output;
  if (!problem.trials.empty()) account.text += "\nTried\n";
  for (const Trial& trial : problem.trials) {
    account.text +=
        fmt::format("  {}\n    {}\n",
                    wrapped(fmt::format("[{}] {}:", trial.worked ? "seen to work" : "did not work",
                                        capitalised(trial.detail)),
                            2),
                    trial.command);
  }
  if (!problem.folder.empty()) account.text += fmt::format("\nCase: {}/\n", shell_quote(problem.folder));
  return account;
}

}  // namespace

std::string verdict_of(const Examination& examination) {
  const std::vector<Problem>& problems = examination.problems;
  const std::size_t failures = std::ranges::count_if(problems, is_failure, &Problem::outcome);
  const std::size_t cured =
      std::ranges::count_if(problems, [](const Problem& problem) { return problem.cure() != nullptr; });
  std::string text = failures == 0 ? "Healthy" : "Not healthy: " + counted(failures, "failure");
  if (cured > 0)
    text += failures == 1 ? ", with a fix that was seen to work"
                          : fmt::format(", {} with a fix that was seen to work", cured);
  if (problems.size() > failures) text += "; " + counted(problems.size() - failures, "warning");
  return failures == 0 && !examination.has_gpu ? text + "; no GPU was tested" : text;
}

Sheet make_sheet(const Examination& examination) {
  Sheet sheet{
      {verdict_of(examination), examination.healthy() ? Outcome::passed : Outcome::failed},
      fmt::format("{}: {} on {}, with {}", shell_line(examination.launcher),
                  counted(examination.ranks, "rank"), counted(examination.hosts.size(), "node"),
                  examination.mpi.empty() ? examination.mpi_library
                                          : fmt::format("{} ({})", examination.mpi, examination.mpi_library)),
      {table_of_checks(examination)}};
  if (std::ranges::max(examination.transfers, {}, &Result::outcome).outcome > Outcome::not_run) {
    for (const bool between_nodes : {false, true}) {
      if (Table table = table_of_transfers(between_nodes, examination); table.rows.size() > 1)
        sheet.tables.push_back(std::move(table));
    }
    sheet.tables.back().notes = notes_on_transfers(examination);
  } else {
    sheet.tables.back().notes = {"No transfer was made."};
  }
  for (std::size_t index = 0; index < examination.problems.size(); ++index)
    sheet.problems.push_back(account_of(index, examination));
  return sheet;
}

std::vector<Replacement> redact(Sheet& sheet, const Examination& examination, const Catalogue& catalogue,
                                Audience audience) {
  std::vector<std::string*> texts = {&sheet.setup};
  for (std::vector<Cell>& row : sheet.tables.front().rows)
    texts.insert(texts.end(), {&row[1].text, &row[3].text});
  for (Account& account : sheet.problems) texts.push_back(&account.text);
  Redactor redactor = redactor_for(audience, catalogue);
  for (const std::string& host : examination.hosts) redactor.host(host);
  redactor.command(examination.launcher);
  for (const std::string* text : texts) redactor.text(*text);
  redactor.finish_learning();
  for (std::string* text : texts) *text = redactor.text(*text);
  sheet.note = Report{.audience = audience, .replacements = redactor.replacements()}.redaction_note();
  return redactor.replacements();
}

}  // namespace inquest::doctor
