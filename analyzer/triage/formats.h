#pragma once

#include <string>

#include "analyzer/triage/queue.h"

namespace inquest {

// docs/triage.md describes each. None holds a control character but the line feed.
std::string to_text(const Queue& queue);
std::string to_json(const Queue& queue);
std::string to_csv(const Queue& queue);

}  // namespace inquest
