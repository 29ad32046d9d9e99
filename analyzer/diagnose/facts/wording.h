#pragma once

#include <string>

#include "analyzer/case/case.h"

// How evidence from a record is worded.
namespace inquest {

// "4 MiB", "100 bytes".
std::string size_text(std::uint64_t bytes);

// "halo.cu:41"; "an unknown place" for a null stack.
std::string site_text(const SharedStack& stack);

// "device memory on GPU 0: 4 MiB, allocated at grid.cu:18".
std::string place_text(const Place& place);

// "to rank 1, tag 7"; empty if it has neither.
std::string transfer_text(const Transfer& transfer, const std::string& communicator);

// "rank 3", or "pid 1240".
std::string process_text(const Process& process);

// The stack that leads to a call. A call in progress has the whole of it, and with it a script's frames.
SharedStack stack_to(const Process& process, Progress progress, const SharedStack& site);

}  // namespace inquest
