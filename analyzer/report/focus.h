#pragma once

#include <fmt/format.h>

#include "analyzer/case/fact_kinds.h"
#include "analyzer/report/report.h"
#include "collector/store/by_id.h"

namespace inquest {

// The job as its first failure saw it.
class Focus {
 public:
  explicit Focus(const Report& report) : job(report.diagnosis.job), record(report.material.record) {
    if (!report.diagnosis.groups.empty()) process = &report.diagnosis.first_of(report.diagnosis.groups[0]);
    for (const store::Node& each : record.nodes) {
      if (!node || (process && node->host != process->id.host && each.host == process->id.host)) node = &each;
    }
    for (const store::Process& each : record.processes) {
      if (process && node && each.node == node->id && each.pid == process->id.pid) row = &each;
    }
    if (row) program = store::ById(record.programs).find(row->program);
    if (process) facts_.insert(process->facts.all().begin(), process->facts.all().end());
    for (const Node& each : job.nodes) {
      if (node && each.host == node->host) facts_.insert(each.facts.all().begin(), each.facts.all().end());
    }
    facts_.insert(job.facts.all().begin(), job.facts.all().end());
  }

  [[nodiscard]] const Facts::Map& facts() const { return facts_; }

  // For a flag, its clause.
  [[nodiscard]] std::string fact(std::string_view name) const {
    const auto found = facts_.find(name);
    if (found == facts_.end()) return "";
    const FactKind& kind = *find_fact_kind(name);
    if (const bool* flag = std::get_if<bool>(&found->second.value))
      return fmt::format(fmt::runtime(kind.meaning), *flag ? "" : "not ");
    return std::string(kind.label_of(to_string(found->second.value)));
  }

  // From another node, if only that one has it in full.
  [[nodiscard]] std::string probe(std::string_view name, bool from_any_node = false) const {
    const std::string* best = nullptr;
    for (const store::Probe& probe : record.probes) {
      if (probe.name != name || probe.outcome != "ok" || (!from_any_node && probe.node != node->id)) continue;
      if (!best || probe.output.size() > best->size()) best = &probe.output;
    }
    return best ? *best : "";
  }

  const Case& job;
  const store::Record& record;
  const Process* process = nullptr;
  const store::Node* node = nullptr;
  const store::Process* row = nullptr;
  const store::Program* program = nullptr;

 private:
  Facts::Map facts_;
};

}  // namespace inquest
