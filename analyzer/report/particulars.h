#pragma once

#include <string>
#include <vector>

#include "analyzer/report/report.h"

// What a maintainer asks of a bug report, as plain text for each format to escape and lay out.
namespace inquest {

struct Particular {
  std::string label;
  std::string text;
};

// Versions, the build, the launch and the system, a line each. What an issue template wants is listed even if
// it is not known.
std::vector<Particular> setup_of(const Report& report);

// Longer texts for a fixed-width font, the most telling first: calls, settings, libraries, probes, output.
std::vector<Particular> listings_of(const Report& report);

// Whether a fact is one of the launcher's own variables, which would bury what the user has set.
bool is_bookkeeping(const std::string& fact);

// "in progress", "returned" and so on.
std::string_view progress_text(Progress progress);

// Null unless the diagnosis has tied the failure to a buffer.
const Buffer* blamed_buffer(const Process& process);

// "at halo.cu:41 (halo+0x1431)": all that is known of a frame but its function.
std::string location_of(const Frame& frame);

// A line for each frame.
std::string stack_text(const Stack& stack);

// Whole lines from the start of a text, up to about so many bytes, and then how many were left out.
std::string clipped(const std::string& text, std::size_t bytes);

}  // namespace inquest
