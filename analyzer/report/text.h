#pragma once

#include <string>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// `brief` keeps to the verdict when that is sure, and shortens the stacks when it is not.
enum class Detail { brief, full };

// For a terminal. Nothing in it can act as a control sequence.
std::string to_text(const Diagnosis& diagnosis, Detail detail);

}  // namespace inquest
