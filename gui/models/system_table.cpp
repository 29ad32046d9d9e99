#include "gui/models/system_table.h"

#include <algorithm>
#include <set>

#include "analyzer/case/fact_kinds.h"
#include "analyzer/report/particulars.h"
#include "analyzer/report/phrases.h"

namespace inquest::gui {
namespace {

using Section = Inventory::Section;
using Key = std::pair<Section, std::string>;

constexpr std::array kSectionNames = {"MPI",         "GPUs",
                                      "Xids",        "Kernel, network and limits",
                                      "Job",         "Builds of libraries",
                                      "Environment", "Loaded libraries"};

std::optional<Section> section_of(const std::string& fact) {
  if (fact.starts_with("env."))
    return is_bookkeeping(fact) ? std::nullopt : std::optional(Section::environment);
  if (fact.starts_with("gpu.") || fact.starts_with("nccl.")) return Section::gpus;
  if (fact.starts_with("job.") || fact.starts_with("nodes.")) return Section::job;
  if (fact.starts_with("network.")) return Section::nodes;
  const bool of_build = std::ranges::count(job_fact_kinds(), fact, &FactKind::name) > 0;
  return of_build && (fact.starts_with("mpi.") || fact.starts_with("ucx.")) ? std::optional(Section::mpi)
                                                                            : std::nullopt;
}

// "The MPI's version", or "The MPI was built with CUDA".
std::string name_of(const std::string& fact) {
  if (fact.starts_with("env.")) return fact.substr(4);
  std::string meaning(find_fact_kind(fact)->meaning);
  if (const std::size_t gap = meaning.find("{}"); gap != std::string::npos) meaning.erase(gap, 2);
  if (meaning.starts_with("the ")) meaning = capitalised(meaning.substr(4));
  return meaning;
}

std::string value_of(const std::string& name, const Fact& fact) {
  if (const bool* flag = std::get_if<bool>(&fact.value)) return *flag ? "yes" : "no";
  const std::string value = to_string(fact.value);
  return value.empty() ? "(empty)" : std::string(find_fact_kind(name)->label_of(value));
}

class Stocktaker {
 public:
  explicit Stocktaker(Inventory& inventory) : inventory_(inventory) {}

  // The first value that a node gives for a name stands.
  void add(const Key& key, const std::string& value, const std::string& host, const std::string& fact = {}) {
    Inventory::Item& item = inventory_.items[key];
    if (host.empty() ? !item.values.empty() : std::exchange(last_hosts_[&item], host) == host) return;
    item.fact = fact;
    std::vector<std::string>& hosts = item.values[value];
    if (!host.empty()) hosts.push_back(host);
  }

  void add(const Facts& facts, const std::string& host) {
    for (const auto& [name, fact] : facts.all()) {
      const auto [key, is_new] = keys_.try_emplace(name);
      if (const auto section = is_new ? section_of(name) : std::nullopt)
        key->second = {*section, name_of(name)};
      if (const std::optional<Key>& known = key->second) add(*known, value_of(name, fact), host, name);
    }
  }

  // Returns whether there were any: a large job's bundle leaves most of them out.
  bool add_libraries(const Memory& memory, const std::string& host) {
    bool any = false;
    for (const Mapping& mapping : memory.mappings) {
      const std::string_view file = file_name(mapping.path);
      const std::size_t ending = file.find(".so");
      if (ending == std::string_view::npos || mapping.permissions.find('x') == std::string::npos) continue;
      add({Section::libraries, std::string(file.substr(0, ending))}, mapping.path, host);
      any = true;
    }
    return any;
  }

  void add_xids(const std::vector<Message>& messages, const std::string& host) {
    static const RE2 xid(R"(\b(S?Xid) \([^)]*\): (\d+))");
    for (const Message& message : messages) {
      std::string kind;
      std::string number;
      if (!RE2::PartialMatch(message.text, xid, &kind, &number)) continue;
      std::vector<std::string>& hosts =
          inventory_.items[{Section::xids, kind + ' ' += number}].values[message.text];
      if (!host.empty()) hosts.push_back(host);
    }
  }

 private:
  Inventory& inventory_;
  std::map<std::string, std::optional<Key>> keys_;
  std::map<const Inventory::Item*, std::string> last_hosts_;
};

void note_lacking(Inventory::Item& item, const Hosts& candidates, const std::string& label) {
  std::set<std::string_view> having;
  for (const auto& [value, hosts] : item.values) having.insert(hosts.begin(), hosts.end());
  if (having.empty() || having.size() == candidates.size()) return;
  for (const std::string& host : candidates) {
    if (!having.contains(host)) item.values[label].push_back(host);
  }
}

QString hosts_text(const Hosts& hosts, std::size_t nodes) {
  return hosts.size() == nodes && nodes > 1 ? "all " + counted(std::ssize(hosts), "node")
                                            : shown(compress_hosts(hosts));
}

// The values of an item, the most common first.
std::vector<std::pair<std::string, std::vector<std::string>>> ranked(const Inventory::Item& item) {
  std::vector<std::pair<std::string, std::vector<std::string>>> values(item.values.begin(),
                                                                       item.values.end());
  std::ranges::stable_sort(values, std::greater(), [](const auto& value) { return value.second.size(); });
  return values;
}

constexpr std::size_t kMostValues = 8;

std::vector<Row> rows_by_node(const Key& key, const Inventory::Item& item, std::size_t nodes) {
  const bool events = key.first == Section::xids;
  const bool differs = item.values.size() > 1 && !events;
  // As a node's own number does.
  if (differs && nodes > 2 && item.values.size() == nodes)
    return {
        {{shown(key.second), shown(item.values.begin()->first) + ", and so on", "each node has its own"}}};
  std::vector<Row> rows;
  for (const auto& [value, hosts] : ranked(item)) {
    const bool odd = differs && !rows.empty();
    if (rows.size() == kMostValues) {
      rows.push_back({{"", QString("and %L1 more").arg(item.values.size() - kMostValues)}, Tone::quiet});
      break;
    }
    rows.push_back(
        {.cells = {odd ? "    ≠ differs" : shown(key.second), shown(value), hosts_text(hosts, nodes)},
         .tone = events ? Tone::red
                 : odd  ? Tone::orange
                        : Tone::plain,
         .strong = odd});
  }
  return rows;
}

Row row_by_case(const Key& key, const Systems& systems) {
  const auto values_in = [&](const Inventory& inventory) {
    const auto item = inventory.items.find(key);
    if (item == inventory.items.end()) return QString("(not seen)");
    QStringList values;
    for (const auto& [value, hosts] : item->second.values) {
      if (values.size() < static_cast<int>(kMostValues)) values << shown(value);
    }
    return values.join(" | ");
  };
  const QString own = values_in(systems.own);
  const QString other = values_in(systems.other);
  return {.cells = {(own == other ? "" : "≠ ") + shown(key.second), own, other},
          .tone = own == other ? Tone::plain : Tone::orange};
}

QString summary_of(const Systems& systems, qint64 differences) {
  if (!systems.other_path.empty())
    return counted(differences, "difference") + " from " + shown(file_name(systems.other_path));
  if (systems.own.nodes == 0) return "As far as the text shows";
  if (systems.own.nodes == 1) return "One node, as its first rank saw it";
  return counted(differences, "difference") + " between " +
         counted(static_cast<qint64>(systems.own.nodes), "node");
}

}  // namespace

Inventory::Inventory(const Diagnosis& diagnosis) : nodes(diagnosis.job.nodes.size()) {
  const Case& job = diagnosis.job;
  Stocktaker stock(*this);
  std::map<std::string_view, const Process*> firsts;
  for (const Process& process : job.processes) {
    stock.add_xids(process.messages, process.id.host);
    const Process*& first = firsts[process.id.host];
    if (process.memory &&
        (!first || process.id.rank.value_or(INT32_MAX) < first->id.rank.value_or(INT32_MAX)))
      first = &process;
  }
  stock.add_xids(job.messages, "");
  Hosts recorded;
  Hosts mapped;
  for (const Node& node : job.nodes) {
    const Process* first = firsts[node.host];
    if (first) stock.add(first->facts, node.host);
    if (first) recorded.push_back(node.host);
    if (first && first->memory && stock.add_libraries(*first->memory, node.host)) mapped.push_back(node.host);
    stock.add(node.facts, node.host);
    for (const auto& [trait, value] : node.traits) {
      // The others repeat a fact.
      if (trait == "kernel" || trait.starts_with("limit "))
        stock.add({Section::nodes, capitalised(trait)}, value, node.host);
      if (trait.find(".so") != std::string::npos) stock.add({Section::builds, trait}, value, node.host);
    }
  }
  stock.add(job.facts, "");
  if (!job.commands.empty()) stock.add({Section::job, "Launch line"}, shell_line(job.commands.back()), "");
  constexpr std::size_t kMostOddities = 8;
  for (const std::string& line : node_lines(diagnosis, kMostOddities)) leads.push_back({{shown(line)}});

  // A record knows that a variable is unset and a library not loaded. Of the rest it may just know nothing.
  for (auto& [key, item] : items) {
    if (key.first == Section::environment) note_lacking(item, recorded, "(not set)");
    if (key.first == Section::libraries) note_lacking(item, mapped, "(not loaded)");
  }
}

Systems::Systems(const OpenCase& open, std::string compared) : path(open.path), own(open.diagnosis) {
  if (compared.empty()) return;
  try {
    other = Inventory(OpenCase::read(compared, open.catalogue).diagnosis);
    other_path = std::move(compared);
  } catch (const std::runtime_error& error) {
    other_problem = shown(error.what());
  }
}

SystemTable system_table(const Systems& systems, bool differences_only, const QString& text,
                         const std::string& fact) {
  const bool comparing = !systems.other_path.empty();
  std::map<Key, const Inventory::Item*> items;
  for (const Inventory* inventory : {&systems.own, &systems.other}) {
    for (const auto& [key, item] : inventory->items) items.try_emplace(key, &item);
  }
  std::map<Section, std::vector<Row>> sections;
  qint64 differences = 0;
  const auto has_text = [&](const Row& row) {
    return row.cells.join(' ').contains(text, Qt::CaseInsensitive);
  };
  for (const auto& [key, item] : items) {
    std::vector<Row> rows =
        comparing ? std::vector{row_by_case(key, systems)} : rows_by_node(key, *item, systems.own.nodes);
    const bool differs = std::ranges::count(rows, Tone::orange, &Row::tone) > 0;
    differences += differs ? 1 : 0;
    if (!fact.empty() && item->fact == fact) rows[0].key = SystemTable::kSought;
    if ((differs || !differences_only) && std::ranges::any_of(rows, has_text))
      std::ranges::move(rows, std::back_inserter(sections[key.first]));
  }
  SystemTable made{{.headings = {"Name", "Value"}}, summary_of(systems, differences)};
  if (systems.own.nodes > 1) made.table.headings << "Nodes";
  if (comparing)
    made.table.headings =
        QStringList{"Name", shown(file_name(systems.path)), shown(file_name(systems.other_path))};
  if (!comparing && text.isEmpty() && !systems.own.leads.empty())
    made.table.rows.push_back({.cells = {"Nodes"}, .children = systems.own.leads});
  for (auto& [section, rows] : sections)
    made.table.rows.push_back(
        {.cells = {kSectionNames.at(static_cast<std::size_t>(section))}, .children = std::move(rows)});
  return made;
}

}  // namespace inquest::gui
