#include "analyzer/diagnose/facts/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/case/fact_kinds.h"
#include "analyzer/diagnose/facts/layers.h"

namespace inquest {

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  auto size = static_cast<double>(bytes) / 1024;
  std::string_view prefixes = "KMGTPE";
  for (; size >= 1024; prefixes.remove_prefix(1)) size /= 1024;
  return fmt::format("{:.4g} {}iB", size, prefixes[0]);
}

std::string site_text(const SharedStack& stack) {
  const Frame* frame = caller_frame(stack);
  return place_of(frame ? *frame : Frame{});
}

std::string place_text(const Place& place) {
  if (place.location == Location::unknown) return "memory that could not be identified";
  std::string text(find_fact_kind("buffer.location")->label_of(to_string(place.location)));
  if (place.location == Location::host && !place.writable)
    text = (place.readable ? "read-only " : "protected ") + text;
  if (!place.allocation) return text;
  const Allocation& allocation = *place.allocation;
  if (allocation.device) text += fmt::format(" on GPU {}", *allocation.device);
  text += ": " + size_text(allocation.span.size());
  if (allocation.allocated_at) text += ", allocated at " + site_text(allocation.allocated_at);
  if (place.freed)
    text += (allocation.allocated_at ? " and freed at " : ", freed at ") + site_text(allocation.freed_at);
  return text;
}

std::string transfer_text(const Transfer& transfer, const std::string& communicator) {
  if (!transfer.peer) return "";
  std::string text = transfer.receives ? "from " : "to ";
  text += transfer.peer == Transfer::kAny         ? "any rank"
          : transfer.peer == Transfer::kNoProcess ? "MPI_PROC_NULL"
                                                  : fmt::format("rank {}", *transfer.peer);
  if (communicator != "MPI_COMM_WORLD" && transfer.peer >= 0) text += " of its communicator";
  if (transfer.tag)
    text += transfer.tag == Transfer::kAny ? ", any tag" : fmt::format(", tag {}", *transfer.tag);
  return text;
}

std::string process_text(const Process& process) {
  return process.id.rank ? fmt::format("rank {}", *process.id.rank)
                         : fmt::format("pid {}", process.id.pid.value_or(0));
}

SharedStack stack_to(const Process& process, Progress progress, const SharedStack& site) {
  const bool leads_there = progress == Progress::in_call && site && !site->empty() &&
                           std::ranges::count(process.frames(), site->back()) > 0;
  return leads_there ? process.stack : site;
}

}  // namespace inquest
