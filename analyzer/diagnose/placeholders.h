#pragma once

#include <string>

#include "analyzer/diagnose/matching.h"

namespace inquest {

enum class Quoting { prose, shell };

// Replaces each {name} and {name|other} in a signature's text.
std::string fill_in(const std::string& text, const Match& match, Quoting quoting);

// The job's latest command line that has enough ranks to be the one that failed; empty if none is known.
const Command& command_of(const Case& job);

}  // namespace inquest
