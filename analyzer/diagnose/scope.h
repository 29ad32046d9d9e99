#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// `unknown` means that only unknown facts keep a condition from holding.
enum class Truth { no, unknown, yes };

// Why a condition holds.
struct Proof {
  std::vector<Evidence> evidence;
  std::map<std::string, std::string> captures;
  bool own = false;                          // some of the evidence is the process's own
  std::optional<std::size_t> first_message;  // the earliest of its own messages, as an index
};

// What a condition is tested against: some processes that look alike to every signature, with the output
// and the facts of their job. A run with no processes has one scope of its own.
class Scope {
 public:
  // In the order of `groups`. They refer to the case and the catalogue.
  static std::vector<Scope> all_of(const Case& job, const std::vector<Group>& groups,
                                   const Catalogue& catalogue);

  [[nodiscard]] Truth test(const Condition& condition) const;
  [[nodiscard]] Truth test(const Conditions& conditions) const;

  // Only for a condition that holds.
  [[nodiscard]] Proof prove(const Condition& condition) const;

  // The process's, else its node's, else the job's. Null if unknown.
  [[nodiscard]] const Fact* fact(std::string_view name) const;

  [[nodiscard]] const Case& job() const { return *job_; }
  [[nodiscard]] const Process* process() const { return process_; }
  [[nodiscard]] const std::vector<std::size_t>& processes() const { return processes_; }
  [[nodiscard]] int run() const { return run_; }
  [[nodiscard]] std::size_t group() const { return group_; }

 private:
  // The first message that each pattern matches.
  using Hits = std::map<LinePatterns::Id, const Message*>;
  struct RunHits {
    Hits unowned;
    Hits all;
  };
  struct FrameHits {
    const Stack* stack;  // the group's first
    std::vector<std::vector<LinePatterns::Id>> by_frame;
    std::optional<std::size_t> top;
  };

  Scope() = default;
  [[nodiscard]] std::string key_of_messages() const;
  [[nodiscard]] const Hits::value_type* own_or_unowned(const Condition::AnyOf& patterns) const;
  // The frames that the condition's `top` and `stack` match, or nothing if they do not.
  [[nodiscard]] std::optional<std::vector<std::pair<LinePatterns::Id, std::size_t>>> frames_for(
      const Condition& condition) const;

  const Case* job_ = nullptr;
  const Catalogue* catalogue_ = nullptr;
  const Process* process_ = nullptr;
  const Node* node_ = nullptr;
  std::vector<std::size_t> processes_;
  int run_ = 0;
  std::size_t group_ = 0;
  Hits own_;
  std::shared_ptr<RunHits> run_hits_;
  std::shared_ptr<const FrameHits> frame_hits_;
};

}  // namespace inquest
