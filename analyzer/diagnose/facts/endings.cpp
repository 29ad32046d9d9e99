#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <limits>

#include "analyzer/diagnose/facts/first_failure.h"
#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/diagnose/facts/places.h"
#include "analyzer/diagnose/facts/recorded.h"
#include "analyzer/diagnose/facts/wording.h"

namespace inquest {
namespace {

std::string fact_text(const Process& process, std::string_view name) {
  const Fact* fact = process.facts.find(name);
  return fact ? to_string(fact->value) : "";
}

// "memcpy" for whichever variant the C library chose.
std::string name_of(const Frame& frame) {
  static const RE2 copy(R"(_*mem(cpy|move)(_\w+)?)");
  if (RE2::FullMatch(frame.function, copy)) return "memcpy";
  if (!frame.function.empty()) return frame.function.substr(0, frame.function.find('(', 1));
  return file_name(frame.module).starts_with("libc.") ? "the C library" : place_of(frame);
}

// ", under mca_btl_vader" or ", at halo.cu:41".
std::string whereabouts(const Process& process) {
  const Stack& stack = process.frames();
  const auto top = top_of(stack);
  if (!top) return "";
  const Frame& frame = stack[*top];
  if (&frame == application_frame(stack))
    return ", at " +
           site_text(std::make_shared<Stack>(
               stack.begin(),
               std::ranges::find_if(stack.begin() + static_cast<std::ptrdiff_t>(*top), stack.end(),
                                    [](const Frame& outer) { return layer_of(outer) == Layer::mpi; })));
  const std::string_view module = file_name(frame.module);
  const std::string library =
      fmt::format(", {} {}", *top == 0 ? "in" : "under", module.substr(0, module.find(".so")));
  return process.facts.find("buffer.touched") ? library
                                              : library + ", called from " + site_text(process.stack);
}

bool overflowed_stack(const Memory& memory, std::uint64_t stack_pointer, std::uint64_t fault) {
  constexpr std::uint64_t kProbeReach = 64 << 10;
  const Place place = place_of(memory, fault);
  if (place.writable || place.allocation) return false;
  // Just below the stack pointer, or anywhere in a frame that itself begins beyond the stack.
  return (fault < stack_pointer && stack_pointer - fault <= kProbeReach) ||
         (fault >= stack_pointer && !place_of(memory, stack_pointer).writable);
}

std::string fault_text(Process& process, const Memory& memory, const Activity& activity,
                       std::uint64_t address) {
  const Place place = place_of(memory, address);
  const bool overflow = activity.stack_pointer && overflowed_stack(memory, *activity.stack_pointer, address);
  process.facts.set("fault.stack_overflow", overflow);
  if (place.location != Location::unknown) {
    process.facts.set("fault.location", std::string(to_string(place.location)));
    process.facts.set("fault.freed", place.freed);
  }
  const std::string access = fact_text(process, "fault.access");
  if (access == "execute") return fmt::format("a call jumped to {:#x}{}", address, whereabouts(process));
  const std::string actor = process.frames().empty() ? "the process" : name_of(process.frames()[0]);
  if (overflow) return fmt::format("{} ran out of stack{}", actor, whereabouts(process));

  const std::string verb = access == "read" ? "read" : access == "write" ? "wrote to" : "accessed";
  const auto buffer = std::ranges::find_if(
      memory.buffers, [](const Buffer& held) { return held.holds_fault && is_active(held.progress); });
  if (buffer == memory.buffers.end()) {
    const std::string what =
        fact_text(process, "fault.null") == "true" ? "" : "\nthat is " + place_text(place);
    return fmt::format("{} {} {:#x}{}{}", actor, verb, address, whereabouts(process), what);
  }
  const std::string target =
      address == buffer->address ? "that address"
      : buffer->address == 0
          ? fmt::format("{:#x}", address)
          : fmt::format("byte {} of that buffer", static_cast<std::int64_t>(address - buffer->address));
  return fmt::format("{} {} {}{}", actor, verb, target, whereabouts(process));
}

std::string last_call_text(const Activity& activity) {
  if (activity.calls.empty()) return "";
  const Call& call = activity.calls.front();
  return fmt::format("{} {} at {}", call.progress == Progress::in_call ? ", in" : "; its last MPI call was",
                     call.name, site_text(call.site));
}

Evidence account_of(Process& process, const Memory& memory, const Activity& activity) {
  const std::string ending = fact_text(process, "process.ending");
  const std::string status = std::to_string(process.exit_status.value_or(0));
  Evidence evidence{.origin = process.origin,
                    .label = process.signal ? signal_name(*process.signal) : site_text(process.stack)};
  if (ending == "vanished") {
    if (!process.signal) evidence.label = "killed";
    evidence.text = process_text(process) + " ended with no chance to say why" + last_call_text(activity);
  } else if (process.fault_address && process.facts.find("fault.kind")) {
    evidence.text = fault_text(process, memory, activity, *process.fault_address);
  } else if (process.signal) {
    const Stack& stack = process.frames();
    const auto top = top_of(stack);
    evidence.text = fmt::format("{} {}{}", process.state == State::killed ? "arrived in" : "raised in",
                                stack.empty() ? "an unknown place" : name_of(stack[top.value_or(0)]),
                                whereabouts(process));
  } else if (ending == "mpi_error") {
    evidence.text =
        fmt::format("MPI ended the job inside {}, with code {}", fact_text(process, "mpi.call"), status);
  } else if (ending == "mpi_abort") {
    evidence.text = "called MPI_Abort with code " + status;
  } else {
    if (!application_frame(process.frames())) evidence.label = "main";
    const bool early = fact_text(process, "mpi.phase") == "running";
    evidence.text =
        fmt::format("exited with status {}{}", status, early ? ", without calling MPI_Finalize" : "");
  }
  if (fact_text(process, "process.stuck") == "true")
    evidence.text += "\nits crash handler then hung, so Inquest ended the process";
  return evidence;
}

// A rank that is being stopped, or loses a peer that is, may abort or exit; it seldom faults.
void derive_rank_failed(Case& job) {
  std::int64_t told = std::numeric_limits<std::int64_t>::max();
  for (const Process& process : job.processes) {
    if (process.signal == SIGTERM) told = std::min(told, process.ended_after.value_or(told));
  }
  for (const Process& process : job.processes) {
    if (!process.ended_after || process.state > State::exited) continue;
    if (process.state != State::crashed && *process.ended_after >= told) continue;
    return job.facts.set("job.rank_failed", true,
                         {fmt::format("{} had {}", process_text(process), to_string(process.state)),
                          process.origin, "record"});
  }
}

}  // namespace

void derive_endings(Case& job) {
  derive_first_failure(job);
  derive_rank_failed(job);
  for (Process& process : job.processes) {
    if (!process.memory || !process.activity || !process.ended_at) continue;
    const Evidence evidence = account_of(process, *process.memory, *process.activity);
    for (const auto& [name, fact] : process.facts.all()) {
      const bool own_account = name == "process.exception" || name == "process.oom_killed";
      const bool about_the_end = name.starts_with("fault.") || name.starts_with("process.") ||
                                 name == "mpi.call" || name == "mpi.phase" || name == "mpi.error_class";
      if (about_the_end && !own_account) process.facts.set(name, fact.value, evidence);
    }
  }
}

}  // namespace inquest
