#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/case/launch.h"
#include "analyzer/case/line_patterns.h"
#include "analyzer/diagnose/catalogue/fact_test.h"

namespace inquest {

// Both best first.
enum class Role { cause, symptom, fallout, harmless };
enum class Confidence { confirmed, likely, possible };

enum class Actor { launch, code, build, resubmit, site };

inline constexpr std::array<std::string_view, 4> kRoleNames = {"cause", "symptom", "fallout", "harmless"};
inline constexpr std::array<std::string_view, 3> kConfidenceNames = {"confirmed", "likely", "possible"};
inline constexpr std::array<std::string_view, 5> kActorNames = {"launch", "code", "build", "resubmit",
                                                                "site"};
inline constexpr std::array<std::string_view, 18> kCauseClasses = {
    "device-buffer",    "gpu-software", "gpu-unavailable", "gpu-transport",
    "gpu-kernel-fault", "gpu-memory",   "gpu-hardware",    "host-memory",
    "shared-memory",    "network",      "resource-limit",  "library-mismatch",
    "launcher",         "mpi-misuse",   "application",     "library-bug",
    "time-limit",       "none"};

std::string_view to_string(Role role);
std::string_view to_string(Confidence confidence);
std::string_view to_string(Actor actor);

// Terms that must all hold within one process. docs/signatures.md has their meaning.
struct Condition {
  using AnyOf = std::vector<LinePatterns::Id>;

  std::vector<AnyOf> lines;
  std::vector<AnyOf> job_lines;
  std::vector<LinePatterns::Id> stack;  // these two in Catalogue::frame_patterns
  std::optional<LinePatterns::Id> top;
  std::vector<FactTest> facts;

  [[nodiscard]] int terms() const;
};

// Any one of them.
using Conditions = std::vector<Condition>;

struct Signature {
  struct Fix {
    std::string text;
    Actor who = Actor::launch;
    Conditions when;
    Conditions tried;
    LaunchChange change;
    std::string command;
  };
  struct Ask {
    std::string text;
    std::string command;
    Conditions when;
    LaunchChange change;
  };
  struct Example {
    std::string log;
    std::filesystem::path log_file;
    Facts facts;
    std::vector<std::string> stack;
    std::optional<Confidence> confidence;
    int line = 0;  // in the signature's file
  };

  std::filesystem::path file;
  std::string id;
  std::vector<std::string> aliases;
  std::string cause;
  Role role = Role::cause;
  std::string title;           // as it reads apart from any job
  std::string title_template;  // with its placeholders
  std::string explain;
  std::string not_proven;
  std::vector<std::string> sources;
  std::array<Conditions, kConfidenceNames.size()> conditions;  // by Confidence
  Conditions unless;
  Conditions doubt;    // they lower likely to possible
  bool guess = false;  // shown only for want of anything better
  std::vector<std::string> supersedes;
  int priority = 0;
  std::vector<Fix> fixes;
  std::vector<std::string> fixes_from;
  std::vector<Ask> asks;
  std::vector<Example> hits;
  std::vector<Example> misses;
};

}  // namespace inquest
