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

// "61 of 64 nodes reported; silent: gpu[07,12-13] (ranks 28-31, 48-55)". Empty for a job on one node.
std::string census_text(const Census& census);

// "gpu07, which failed first, differs in NVIDIA driver: 550.54.15, where 60 nodes have 580.65.06".
std::string oddity_text(const Oddity& oddity);

// Both of those, a line each, with at most so many oddities.
std::vector<std::string> node_lines(const Diagnosis& diagnosis, std::size_t most_oddities);

std::string capitalised(std::string text);

}  // namespace inquest
