#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// Equal for two jobs that failed in the same way. It starts with the version of its method, which
// docs/triage.md describes.
std::string fingerprint_of(const Diagnosis& diagnosis);

// The processes whose stack stands for the job; null if it has none.
const Group* decisive_group(const Diagnosis& diagnosis);

// The program's innermost frames, without library code and without those that only report an error.
std::vector<const Frame*> telling_frames(const Stack& stack);

// A function's name without what a compiler or a symbolizer adds: "Grid::at" for "int Grid<3>::at(int)
// const".
std::string bare_name(std::string_view function);

// The different words of a text, in order, without those that may be a number, a path or a host.
std::string vocabulary_of(std::string_view text);

// Sixteen hexadecimal digits.
std::string digest_of(std::string_view text);

}  // namespace inquest
