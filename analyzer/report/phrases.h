#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// Wording that every format shares.

// "0-3, 8" for ascending numbers.
std::string ranges_of(const std::vector<int>& numbers);

// "ranks 0-1", "pid 1240 on node01" or "3 processes".
std::string who(const Diagnosis& diagnosis, const std::vector<std::size_t>& processes);

// "crashed with SIGSEGV" or "exited with status 3".
std::string how_it_ended(const Process& process);

// "Ranks 0-1: crashed with SIGSEGV".
std::string heading_of(const Group& group, const Diagnosis& diagnosis);

// "Ranks 0-1 of 2 crashed: a GPU buffer was passed to an MPI that cannot read it".
std::string headline(const Diagnosis& diagnosis);

// What stands beside a piece of evidence: its label, or its file and line.
std::string label_of(const Evidence& evidence, const Case& job);

// "change the launch", "fix the program" and so on.
std::string_view action_of(Actor actor);

// How many nodes the job ran on, if that is known.
std::optional<std::int64_t> expected_nodes(const Case& job);

std::string capitalised(std::string text);

}  // namespace inquest
