#pragma once

#include <string>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// A draft of the answer to a job's owner, in plain text with a line for each paragraph. It claims no more
// than the diagnosis does, and is not redacted.
std::string to_reply(const Diagnosis& diagnosis);

}  // namespace inquest
