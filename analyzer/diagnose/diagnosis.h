#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/case/case.h"
#include "analyzer/diagnose/catalogue/catalogue.h"
#include "analyzer/diagnose/census.h"
#include "analyzer/diagnose/odd_nodes.h"

namespace inquest {

struct Fix {
  std::string text;
  std::string command;
  Actor who = Actor::launch;
  bool tried = false;
  Command launch;  // `command` as words, if it is the job's own line with a change
};

struct Question {
  std::string text;
  std::string command;

  bool operator==(const Question&) const = default;
};

struct Finding {
  const Signature* signature = nullptr;
  Role role = Role::cause;  // the signature's, or fallout if it followed another cause
  Confidence confidence = Confidence::possible;
  std::string title;
  std::vector<std::size_t> processes;  // indices into Case::processes; empty if it is about the whole job
  std::vector<Evidence> evidence;
  std::vector<Fix> fixes;
};

// Processes that ended in the same way at the same place.
struct Group {
  std::vector<std::size_t> processes;  // indices into Case::processes, by rank; never empty
};

// What every output presents. It refers to the catalogue that it was made with.
struct Diagnosis {
  Case job;
  std::string fingerprint;
  std::vector<Finding> findings;  // best first
  std::vector<Finding> harmless;
  std::vector<const Signature*> related;  // they only share words with the ticket
  std::vector<Question> ask_for;
  std::vector<Group> groups;  // first failure first
  Census census;
  std::vector<Oddity> odd_nodes;

  [[nodiscard]] const Process& first_of(const Group& group) const {
    return job.processes[group.processes[0]];
  }

  // The known ranks among the processes, ascending and each once.
  [[nodiscard]] std::vector<int> ranks_of(const std::vector<std::size_t>& processes) const;
};

Diagnosis diagnose(Case job, const Catalogue& catalogue);

}  // namespace inquest
