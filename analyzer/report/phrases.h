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
// The same, or "already tried".
std::string_view action_of(const Fix& fix);

// "61 of 64 nodes reported; silent: gpu[07,12-13] (ranks 28-31, 48-55)". Empty for a job on one node.
std::string census_text(const Census& census);

// "gpu07, which failed first, differs in NVIDIA driver: 550.54.15, where 60 nodes have 580.65.06".
std::string oddity_text(const Oddity& oddity);

// Both of those, a line each, with at most so many oddities.
std::vector<std::string> node_lines(const Diagnosis& diagnosis, std::size_t most_oddities);

std::string capitalised(std::string text);

// "1 rank", "2 launches".
std::string counted(std::size_t count, std::string_view noun);

// The parts that are not empty.
std::string joined(std::vector<std::string> parts, std::string_view separator = ", ");

// Empty if the value is.
std::string worded(std::string_view before, const std::string& value, std::string_view after = "");

// "in progress", "returned" and so on.
std::string_view progress_text(Progress progress);

// "at halo.cu:41 (halo+0x1431)": all that is known of a frame but its function.
std::string location_of(const Frame& frame);

// A line for each frame.
std::string stack_text(const Stack& stack);

// Whole lines from the start of a text, up to about so many bytes, and then how many were left out.
std::string clipped(const std::string& text, std::size_t bytes);

}  // namespace inquest
