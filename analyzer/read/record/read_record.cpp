#include "analyzer/read/record/read_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "analyzer/case/work_ahead.h"
#include "analyzer/read/record/nodes.h"
#include "analyzer/read/record/processes.h"
#include "analyzer/read/record/row_facts.h"
#include "analyzer/read/record/traits.h"
#include "analyzer/read/state/libraries.h"
#include "analyzer/read/state/variables.h"
#include "collector/store/by_id.h"

namespace inquest {
namespace {

using record::ProcessRows;

void warn_of_nameless_frames(const store::Record& record, Case& job) {
  std::set<store::MaybeInteger> on_stacks;
  for (const store::Frame& frame : record.frames) on_stacks.insert(frame.module);
  for (const store::Module& module : record.modules) {
    if (module.problem && on_stacks.contains(module.id))
      record::warn_once(fmt::format("Frames in {} have no names: {}", module.path, *module.problem), job);
  }
}

bool has_record_of(const Case& job, const std::string& host, const store::Process& row) {
  return std::ranges::any_of(
      job.processes, [&](const Process& known) { return known.id.pid == row.pid && known.id.host == host; });
}

// Of one node of a record, which may have thousands.
struct NodeRows {
  const store::Node* node;
  std::vector<const store::Process*> processes;
  std::vector<const store::Probe*> probes;
};

std::vector<NodeRows> rows_by_node(const store::Record& record) {
  std::vector<NodeRows> nodes;
  // A process belongs to one node, even where two rows claim the same number.
  std::unordered_map<store::Integer, std::size_t> places;
  for (const store::Node& node : record.nodes) {
    places.try_emplace(node.id, nodes.size());
    nodes.push_back({&node});
  }
  const auto deal = [&](const auto& rows, auto NodeRows::* list) {
    for (const auto& row : rows) {
      if (const auto place = places.find(row.node); place != places.end())
        (nodes[place->second].*list).push_back(&row);
    }
  };
  deal(record.processes, &NodeRows::processes);
  deal(record.probes, &NodeRows::probes);
  return nodes;
}

// What the nodes of a record have in common.
struct Shared {
  Origin origin;
  store::ById<store::Program> programs;
  store::ById<store::Variable> variables;
  record::Processes processes;
};

class NodeReader {
 public:
  NodeReader(Shared& shared, Case& job) : shared_(shared), origin_(shared.origin), job_(job) {
    for (const Node& node : job.nodes) hosts_.emplace(node.host, hosts_.size());
  }

  void add_all(std::span<NodeRows> nodes) {
    std::size_t count = 0;
    for (const NodeRows& own : nodes) count += own.processes.size();
    if (job_.processes.empty()) job_.processes.reserve(count);
    for (NodeRows& own : nodes) {
      if (own.node->reason == "silent") {
        job_.silent_hosts.push_back(own.node->host);
      } else {
        add(*own.node, own);
      }
    }
  }

 private:
  void add(const store::Node& node, NodeRows& own) {
    const auto [place, is_new] = hosts_.try_emplace(node.host, job_.nodes.size());
    if (is_new) job_.nodes.push_back({.host = node.host, .started = node.started});
    Node& entry = job_.nodes[place->second];
    Facts& facts = entry.facts;
    record::note_reason(node, origin_, facts);
    if (!is_new)
      std::erase_if(own.processes,
                    [&](const store::Process* row) { return has_record_of(job_, node.host, *row); });
    const std::vector<ProcessRows> rows = add_processes(own.processes, entry);
    const std::span added = std::span(job_.processes).last(rows.size());
    record::read_probes(node, own.probes, added, origin_, facts, job_);
    record::describe_mpi_once(facts);
    record::note_driver_versions(facts);
    if (is_new) record::note_traits(node, own.probes, rows, added, entry);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      record::note_gpu_support_of(*rows[index].process, facts, added[index]);
      record::note_launch(node, rows[index], added[index], facts, job_);
      record::note_observed(*rows[index].process, facts, added[index], job_);
    }
  }

  void note_variable(store::Integer id, Facts& facts) const {
    const store::Variable* row = shared_.variables.find(id);
    if (!row || row->name.empty()) return;
    Evidence evidence{row->name + '=' + row->value, origin_};
    state::note_job_id(row->name, row->value, evidence, facts);
    evidence.label = "environment";
    facts.set("env." + row->name, row->value, std::move(evidence));
  }

  // The variables that all the processes have, in ascending order.
  static store::Numbers common_variables(std::span<const store::Process* const> rows) {
    std::unordered_map<store::Integer, std::size_t> holders;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      for (const store::Integer id : rows[index]->variables) {
        const auto held = index == 0 ? holders.try_emplace(id).first : holders.find(id);
        if (held != holders.end() && held->second == index) ++held->second;
      }
    }
    store::Numbers common;
    for (const auto& [id, count] : holders) {
      if (count == rows.size()) common.push_back(id);
    }
    std::ranges::sort(common);
    return common;
  }

  std::vector<ProcessRows> add_processes(std::span<const store::Process* const> own, Node& node) {
    static const store::Program unknown;
    const store::Numbers common = common_variables(own);
    Facts environment;
    for (const store::Integer id : common) note_variable(id, environment);

    std::vector<ProcessRows> rows;
    std::set<const store::Program*> programs;
    for (const store::Process* row : own) {
      if (row->mpi_started)
        node.mpi_started = std::min(*row->mpi_started, node.mpi_started.value_or(*row->mpi_started));
      const store::Program* program = shared_.programs.find(row->program);
      rows.push_back({row, program ? program : &unknown});
      Process& process = job_.processes.emplace_back(shared_.processes.take(*row, origin_));
      process.id.host = node.host;
      process.facts = environment;
      for (const store::Integer id : row->variables) {
        if (!std::ranges::binary_search(common, id)) note_variable(id, process.facts);
      }
      record::note_end(rows.back(), process);
      // The ranks of a node load the same libraries, unless one failed before it got that far.
      if (rows.size() == 1 || process.state < State::killed) {
        if (programs.insert(program).second) record::note_program(*rows.back().program, origin_, node.facts);
        note_libraries(process, node.facts);
      }
    }
    libraries_.clear();
    return rows;
  }

  void note_libraries(const Process& process, Facts& node) {
    if (!process.memory) return;
    for (const Mapping& mapping : process.memory->mappings) {
      if (mapping.executable() && libraries_.insert(&mapping.path).second)
        note_library(mapping.path, origin_, node);
    }
  }

  Shared& shared_;
  Origin origin_;
  Case& job_;
  std::unordered_map<std::string, std::size_t> hosts_;  // with their places in Case::nodes
  std::set<const std::string*> libraries_;              // of this node, so far
};

bool has_only_new_hosts(const store::Record& record, const Case& job) {
  std::set<std::string_view> hosts;
  for (const Node& node : job.nodes) hosts.insert(node.host);
  return std::ranges::all_of(record.nodes,
                             [&](const store::Node& node) { return hosts.insert(node.host).second; });
}

void read_into(const store::Record& record, Origin origin, Case& into) {
  constexpr std::size_t kBatch = 16;
  Shared shared{origin, store::ById(record.programs), store::ById(record.variables),
                record::Processes(record)};
  std::vector<NodeRows> rows = rows_by_node(record);
  const std::span nodes(rows);
  const std::size_t batches =
      nodes.size() >= kBatch && has_only_new_hosts(record, into) ? nodes.size() / kBatch : 0;
  if (batches > 0) into.processes.reserve(into.processes.size() + record.processes.size());
  const auto read_batch = [&](std::size_t batch) {
    Case part;
    NodeReader(shared, part).add_all(nodes.subspan(batch * kBatch, kBatch));
    return part;
  };
  work_ahead(batches, read_batch, [&](std::size_t, std::future<Case>& part) { join(part.get(), into); });
  NodeReader(shared, into).add_all(nodes.subspan(batches * kBatch));
  warn_of_nameless_frames(record, into);
}

template <typename Item>
void move_all(std::vector<Item>& items, std::vector<Item>& to) {
  to.insert(to.end(), std::move_iterator(items.begin()), std::move_iterator(items.end()));
}

}  // namespace

void add_record(const store::Record& record, const std::string& name, Case& into) {
  read_into(record, {into.add_source(name)}, into);
}

Case case_of(const store::Record& record, Origin origin) {
  Case part;
  read_into(record, origin, part);
  return part;
}

void join(Case part, Case& into) {
  move_all(part.processes, into.processes);
  move_all(part.nodes, into.nodes);
  move_all(part.silent_hosts, into.silent_hosts);
  move_all(part.messages, into.messages);
  if (into.commands.empty()) into.commands = std::move(part.commands);
  for (const auto& [name, fact] : part.facts.all())
    into.facts.set_if_unknown(name, fact.value, fact.evidence);
  for (std::string& warning : part.warnings) record::warn_once(std::move(warning), into);
}

}  // namespace inquest
