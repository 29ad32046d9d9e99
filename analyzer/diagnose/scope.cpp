#include "analyzer/diagnose/scope.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analyzer/diagnose/facts/layers.h"

namespace inquest {
namespace {

std::string text_of(const Frame& frame) {
  return fmt::format("{} {}", frame.function, file_name(frame.module));
}

template <typename Hits>
const Hits::value_type* first_of(const Condition::AnyOf& patterns, const Hits& hits) {
  for (const auto id : patterns) {
    if (const auto found = hits.find(id); found != hits.end()) return &*found;
  }
  return nullptr;
}

void capture(const RE2& pattern, const std::string& text, Proof& proof) {
  if (pattern.NamedCapturingGroups().empty()) return;
  std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
  pattern.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));
  for (const auto& [name, index] : pattern.NamedCapturingGroups()) {
    if (!groups[index].empty()) proof.captures.try_emplace(name, groups[index].data(), groups[index].size());
  }
}

// Tells apart the facts that a signature could tell apart. Those leave out most variables, such as each
// rank's number.
class FactKeys {
 public:
  explicit FactKeys(const Catalogue& catalogue) {
    const auto note = [&](const Conditions& conditions) {
      for (const Condition& condition : conditions) {
        for (const FactTest& demand : condition.facts) {
          if (demand.name().starts_with(kVariable)) variables_.insert(demand.name());
        }
      }
    };
    for (const Signature& signature : catalogue.signatures) {
      for (const Conditions& conditions : signature.conditions) note(conditions);
      note(signature.unless);
      note(signature.doubt);
    }
  }

  void append(const Facts& facts, std::string& key) const {
    for (const auto& [name, fact] : facts.all()) {
      if (name.starts_with(kVariable) && !variables_.contains(name)) continue;
      key.append(name).append(1, '=').append(to_string(fact.value)).append(1, '\n');
    }
  }

  // The same for nodes that are alike.
  std::size_t kind_of(const Node& node) {
    std::string key;
    append(node.facts, key);
    return kinds_.try_emplace(key, kinds_.size() + 1).first->second;
  }

 private:
  static constexpr std::string_view kVariable = "env.";
  struct ShorterFirst {
    bool operator()(std::string_view one, std::string_view other) const {
      return one.size() != other.size() ? one.size() < other.size() : one < other;
    }
  };

  std::set<std::string_view, ShorterFirst> variables_;
  std::unordered_map<std::string, std::size_t> kinds_;
};

}  // namespace

std::vector<Scope> Scope::all_of(const Case& job, const std::vector<Group>& groups,
                                 const Catalogue& catalogue) {
  std::map<int, std::shared_ptr<RunHits>> runs;
  const auto hits_of = [&](int run) -> const std::shared_ptr<RunHits>& {
    auto& hits = runs[run];
    return hits ? hits : hits = std::make_shared<RunHits>();
  };
  std::unordered_map<std::string_view, std::vector<LinePatterns::Id>> matched;
  const auto note = [&](const Message& message, Hits& into) {
    const auto [ids, is_new] = matched.try_emplace(message.text);
    if (is_new) ids->second = catalogue.line_patterns.matches(message.text);
    for (const auto id : ids->second) {
      into.try_emplace(id, &message);
      hits_of(message.run)->all.try_emplace(id, &message);
    }
  };
  for (const Message& message : job.messages) note(message, hits_of(message.run)->unowned);
  FactKeys fact_keys(catalogue);
  std::unordered_map<std::string_view, std::pair<const Node*, std::size_t>> nodes;
  for (const Node& node : job.nodes) nodes[node.host] = {&node, fact_keys.kind_of(node)};
  std::string key;

  Scope blank;
  blank.job_ = &job;
  blank.catalogue_ = &catalogue;
  std::vector<Scope> scopes;
  for (const Group& group : groups) {
    const Stack& stack = job.processes[group.processes[0]].frames();
    auto frame_hits = std::make_shared<FrameHits>(FrameHits{.stack = &stack, .top = top_of(stack)});
    for (const Frame& frame : stack)
      frame_hits->by_frame.push_back(catalogue.frame_patterns.matches(text_of(frame)));

    std::unordered_map<std::string, std::size_t> alike;
    for (const std::size_t index : group.processes) {
      Scope scope = blank;
      scope.process_ = &job.processes[index];
      const auto [node, kind] = nodes[scope.process_->id.host];
      scope.node_ = node;
      scope.run_ = scope.process_->run;
      scope.run_hits_ = hits_of(scope.run_);
      scope.frame_hits_ = frame_hits;
      for (const Message& message : scope.process_->messages) note(message, scope.own_);
      key.assign(std::to_string(kind)).append(scope.key_of_messages());
      fact_keys.append(scope.process_->facts, key);
      const auto [known, is_new] = alike.try_emplace(key, scopes.size());
      if (is_new) scopes.push_back(std::move(scope));
      scopes[known->second].processes_.push_back(index);
    }
    ++blank.group_;
  }

  if (runs.empty()) hits_of(0);
  for (const auto& [run, hits] : runs) {
    if (std::ranges::count(scopes, run, &Scope::run) > 0) continue;
    Scope& scope = scopes.emplace_back(blank);
    scope.run_ = run;
    scope.run_hits_ = hits;
  }
  return scopes;
}

std::string Scope::key_of_messages() const {
  // The order of the messages tells a cause from its fallout.
  std::multimap<const Message*, LinePatterns::Id> in_order;
  for (const auto& [id, message] : own_) in_order.emplace(message, id);
  std::string key = ' ' + std::to_string(run_) + ':';
  for (const auto& [message, id] : in_order) key += std::to_string(id) + ',';
  return key;
}

const Fact* Scope::fact(std::string_view name) const {
  for (const Facts* facts : {process_ ? &process_->facts : nullptr, node_ ? &node_->facts : nullptr}) {
    if (const Fact* found = facts ? facts->find(name) : nullptr) return found;
  }
  static const Fact unset{std::string()};
  if (name.starts_with("env.") && process_ && process_->memory) return &unset;
  return job_->facts.find(name);
}

const Scope::Hits::value_type* Scope::own_or_unowned(const Condition::AnyOf& patterns) const {
  const auto* hit = first_of(patterns, own_);
  return hit ? hit : first_of(patterns, run_hits_->unowned);
}

std::optional<std::vector<std::pair<LinePatterns::Id, std::size_t>>> Scope::frames_for(
    const Condition& condition) const {
  std::vector<std::pair<LinePatterns::Id, std::size_t>> found;
  if (condition.stack.empty() && !condition.top) return found;
  if (!frame_hits_) return std::nullopt;
  const auto& [stack, by_frame, top] = *frame_hits_;
  if (condition.top) {
    if (!top || !std::ranges::binary_search(by_frame[*top], *condition.top)) return std::nullopt;
    found.emplace_back(*condition.top, *top);
  }
  std::size_t next = 0;
  for (const auto id : condition.stack) {
    while (next < by_frame.size() && !std::ranges::binary_search(by_frame[next], id)) ++next;
    if (next == by_frame.size()) return std::nullopt;
    found.emplace_back(id, next++);
  }
  return found;
}

Truth Scope::test(const Condition& condition) const {
  for (const auto& patterns : condition.lines) {
    if (!own_or_unowned(patterns)) return Truth::no;
  }
  for (const auto& patterns : condition.job_lines) {
    if (!first_of(patterns, run_hits_->all)) return Truth::no;
  }
  if (!frames_for(condition)) return Truth::no;
  Truth truth = Truth::yes;
  for (const FactTest& demand : condition.facts) {
    const Fact* known = fact(demand.name());
    if (known && !demand.passes(known->value)) return Truth::no;
    if (!known) truth = Truth::unknown;
  }
  return truth;
}

Truth Scope::test(const Conditions& conditions) const {
  Truth best = Truth::no;
  for (const Condition& condition : conditions) best = std::max(best, test(condition));
  return best;
}

Proof Scope::prove(const Condition& condition) const {
  Proof proof;
  const auto add = [&](const Evidence& evidence) {
    if (std::ranges::count(proof.evidence, evidence.text, &Evidence::text) == 0)
      proof.evidence.push_back(evidence);
  };
  const auto add_hit = [&](const Hits::value_type& hit) {
    add({hit.second->text, hit.second->origin});
    capture(catalogue_->line_patterns.regex(hit.first), hit.second->text, proof);
  };
  for (const auto& patterns : condition.lines) {
    add_hit(*own_or_unowned(patterns));
    if (const auto* hit = first_of(patterns, own_)) {
      const std::size_t index = hit->second - process_->messages.data();
      proof.first_message = std::min(index, proof.first_message.value_or(index));
      proof.own = true;
    }
  }
  for (const auto& patterns : condition.job_lines) add_hit(*first_of(patterns, run_hits_->all));

  // The account of a fault speaks of "that buffer".
  const Fact* buffer = fact("buffer.touched");
  const auto about_fault = [](const FactTest& demand) { return demand.name().starts_with("fault."); };
  if (buffer && !buffer->evidence.text.empty() && std::ranges::any_of(condition.facts, about_fault))
    add(buffer->evidence);
  for (const FactTest& demand : condition.facts) {
    const Fact& known = *fact(demand.name());
    Evidence evidence = known.evidence;
    if (evidence.text.empty()) evidence.text = clause_of(demand.name(), known.value);
    add(evidence);
    proof.own |= process_ && process_->facts.find(demand.name());
  }

  if (const auto found = frames_for(condition); found && !found->empty()) {
    std::vector<std::string> names;
    for (const auto& [id, index] : *found) {
      const Frame& frame = (*frame_hits_->stack)[index];
      capture(catalogue_->frame_patterns.regex(id), text_of(frame), proof);
      const std::string name = frame.function.empty() ? place_of(frame) : frame.function;
      if (names.empty() || names.back() != name) names.push_back(name);
    }
    add({fmt::to_string(fmt::join(names, ", under ")), process_->stack_origin, "stack"});
    proof.own = true;
  }
  return proof;
}

}  // namespace inquest
