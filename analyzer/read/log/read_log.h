#pragma once

#include <string>
#include <string_view>

#include "analyzer/case/case.h"
#include "analyzer/case/line_patterns.h"

namespace inquest {

// Adds a log or a ticket to a case, joining it to the processes that the case already has. Of its messages
// only those that match `wanted` are kept. "-" is standard input. Throws InputError.
void read_log_file(const std::string& path, const LinePatterns& wanted, Case& into);

// The same for text in memory, which evidence will call `name`.
void read_log_text(std::string_view text, const std::string& name, const LinePatterns& wanted, Case& into);

// Compiles the expressions that nearly every log needs, for a caller that has a thread to spare.
void prepare_for_logs();

}  // namespace inquest
