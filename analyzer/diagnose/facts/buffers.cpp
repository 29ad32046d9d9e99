#include "analyzer/diagnose/facts/buffers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <functional>
#include <map>

#include "analyzer/diagnose/facts/recorded.h"
#include "analyzer/diagnose/facts/wording.h"

namespace inquest {
namespace {

bool is_protected(const Buffer& buffer) {
  return buffer.place.location == Location::host &&
         !(buffer.transfer.receives ? buffer.place.writable : buffer.place.readable);
}

bool is_broken(const Buffer& buffer) {
  return buffer.place.freed || buffer.overrun == true;
}

bool host_cannot_use(const Buffer& buffer) {
  const Location location = buffer.place.location;
  return is_broken(buffer) || is_protected(buffer) || location == Location::device ||
         location == Location::unmapped;
}

template <typename Predicate>
const Buffer* first_active(const Process& process, Predicate predicate) {
  if (!process.memory) return nullptr;
  const std::vector<Buffer>& buffers = process.memory->buffers;
  const auto found = std::ranges::find_if(
      buffers, [&](const Buffer& buffer) { return is_active(buffer.progress) && predicate(buffer); });
  return found == buffers.end() ? nullptr : &*found;
}

// Either end of the copy may be the bad one, and either process may be the one that then dies.
void follow_failed_copy(const FailedCopy& copy, Process& process, Process* remote, bool tell_peers) {
  const Evidence evidence{fmt::format("the kernel's copy of {} between {} and {} failed: {} (errno {})",
                                      size_text(copy.local.size()), process_text(process),
                                      remote ? process_text(*remote) : fmt::format("pid {}", copy.remote_pid),
                                      std::strerror(copy.error), copy.error),
                          process.origin, "single copy"};
  // Open MPI falls back to another way of copying, so a refusal matters only where MPI gave up on it.
  const bool gave_up = process.state == State::aborted && process.facts.find("mpi.call") &&
                       shortly_before_end(copy.time, process);
  if (copy.error == EFAULT || gave_up) process.facts.set_if_unknown("mpi.copy_errno", copy.error, evidence);
  if (copy.error != EFAULT) return;
  if (remote) remote->facts.set_if_unknown("mpi.copy_errno", copy.error, evidence);
  for (const auto& [owner, span] : {std::pair(&process, copy.local), std::pair(remote, copy.remote)}) {
    const Buffer* bad =
        !owner ? nullptr : first_active(*owner, [&, start = span.begin](const Buffer& buffer) {
          return buffer.span && buffer.span->holds(start) && host_cannot_use(buffer);
        });
    if (!bad) continue;
    Process* peer = owner == &process ? remote : &process;
    if (Process* told = tell_peers ? peer : owner) implicate(*bad, *owner, true, *told);
  }
}

// A GPU-aware MPI does not fault on a bad buffer: the driver refuses the copy, and MPI aborts.
bool gave_up_in_mpi(const Process& process) {
  const Fact* under = process.facts.find("fault.under");
  const Fact* in = process.facts.find("fault.in");
  return under && to_string(under->value) == "mpi" && !process.facts.find("cuda.sticky_error") &&
         (process.signal == SIGABRT || (in && to_string(in->value) == "cuda"));
}

}  // namespace

void count_requests(Process& process) {
  const Fact* open = process.facts.find("requests.open");
  if (!open || !process.memory) return;
  const auto on_device = std::ranges::count_if(process.memory->buffers, [](const Buffer& buffer) {
    return (buffer.progress == Progress::open || buffer.progress == Progress::awaited) &&
           buffer.place.location == Location::device;
  });
  const Evidence evidence{
      fmt::format("{} were open, {} of them pending on device memory", to_string(open->value), on_device),
      process.origin, "requests"};
  process.facts.set("requests.open", open->value, evidence);
  process.facts.set("requests.on_device", on_device, evidence);
}

Evidence evidence_of(const Buffer& buffer, const Process& owner, bool name_owner) {
  std::string call = fmt::format("{}({:#x}", buffer.call, buffer.address);
  if (buffer.count)
    call += fmt::format(", {} x {}", *buffer.count,
                        buffer.datatype.empty() ? "an unknown datatype" : buffer.datatype);
  if (buffer.transfer.tag) call += ", " + transfer_text(buffer.transfer, buffer.communicator);
  std::string text = fmt::format(
      "{}){}\nthe {}buffer is {}", call, name_owner ? " in " + process_text(owner) : "",
      buffer.transfer.tag        ? ""
      : buffer.transfer.receives ? "receive "
                                 : "send ",
      buffer.address == 0 && buffer.place.location == Location::unmapped ? "a null pointer"
                                                                         : place_text(buffer.place));
  if (buffer.overrun == true && buffer.span) {
    const auto& allocation = buffer.place.allocation;
    text += fmt::format("\nthe message spans {}, and ends {}", size_text(buffer.span->size()),
                        allocation && allocation->span.end < buffer.span->end
                            ? size_text(buffer.span->end - allocation->span.end) + " past that allocation"
                            : "past the end of that memory");
  }
  return {text, owner.origin, site_text(stack_to(owner, buffer.progress, buffer.site))};
}

void implicate(const Buffer& buffer, const Process& owner, bool touched, Process& process) {
  Facts& facts = process.facts;
  if (facts.find("buffer.touched")) return;
  const Evidence evidence = evidence_of(buffer, owner, &owner != &process);
  facts.set("buffer.touched", touched, evidence);
  facts.set("buffer.sent", !buffer.transfer.receives, evidence);
  facts.set("buffer.null", buffer.address == 0, evidence);
  if (buffer.overrun) facts.set("buffer.overrun", *buffer.overrun, evidence);
  if (buffer.place.location == Location::unknown) return;
  facts.set("buffer.location", std::string(to_string(buffer.place.location)), evidence);
  facts.set("buffer.freed", buffer.place.freed, evidence);
  facts.set("buffer.protected", is_protected(buffer), evidence);
}

void derive_buffer_facts(Case& job) {
  std::map<std::pair<std::string_view, std::int64_t>, Process*> by_pid;
  const bool any_copy = std::ranges::any_of(job.processes, [](const Process& process) {
    return process.memory && !process.memory->failed_copies.empty();
  });
  for (Process& process : job.processes) {
    if (!process.memory) continue;
    if (any_copy) by_pid[{process.id.host, process.id.pid.value_or(0)}] = &process;
    if (const Buffer* buffer = first_active(process, std::mem_fn(&Buffer::holds_fault)))
      implicate(*buffer, process, true, process);
  }
  // A process's own buffer says more about it than its peer's.
  for (const bool tell_peers : {false, true}) {
    for (Process& process : job.processes) {
      if (!process.memory) continue;
      for (const FailedCopy& copy : process.memory->failed_copies) {
        const auto remote = by_pid.find({process.id.host, copy.remote_pid});
        follow_failed_copy(copy, process, remote == by_pid.end() ? nullptr : remote->second, tell_peers);
      }
    }
  }
  for (Process& process : job.processes) {
    if (!gave_up_in_mpi(process)) continue;
    const Buffer* broken = first_active(
        process, [](const Buffer& buffer) { return is_broken(buffer) && !buffer.transfer.receives; });
    if (!broken) broken = first_active(process, is_broken);
    if (broken) implicate(*broken, process, false, process);
  }
}

}  // namespace inquest
