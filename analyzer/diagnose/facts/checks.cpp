#include <fmt/format.h>

#include <algorithm>

#include "analyzer/case/fact_kinds.h"
#include "analyzer/diagnose/facts/buffers.h"
#include "analyzer/diagnose/facts/recorded.h"
#include "analyzer/diagnose/facts/wording.h"

namespace inquest {
namespace {

const Buffer* buffer_from(std::optional<std::uint64_t> first_byte, const Memory& memory, const Buffer* except,
                          bool only_receives) {
  const auto found = std::ranges::find_if(memory.buffers, [&](const Buffer& buffer) {
    return &buffer != except && is_active(buffer.progress) && buffer.span &&
           buffer.span->begin == first_byte && (buffer.transfer.receives || !only_receives);
  });
  return found == memory.buffers.end() ? nullptr : &*found;
}

void note_stop(const Violation& violation, const Memory& memory, Process& process) {
  const bool overlap = violation.kind == "overlap";
  const Buffer* buffer = buffer_from(violation.address, memory, nullptr, overlap);
  Evidence evidence{"stopped by --check", process.origin, site_text(process.stack)};
  if (buffer) {
    implicate(*buffer, process, false, process);
    evidence = evidence_of(*buffer, process, false);
  }
  if (violation.kind == "in_use")
    evidence.text += fmt::format("\nit is freed at {}, while that request is open", site_text(process.stack));
  if (const Buffer* other = overlap ? buffer_from(violation.other_address, memory, buffer, true) : nullptr) {
    evidence.text +=
        fmt::format("\nit overlaps the {} at {:#x} of an open {} at {}", size_text(other->bytes.value_or(0)),
                    other->address, other->call, site_text(other->site));
  }
  process.facts.set("check.stopped", violation.kind, evidence);
}

}  // namespace

void derive_check_facts(Process& process) {
  if (!process.memory) return;
  for (const Violation& violation : process.memory->violations) {
    if (violation.kind != "race") {
      // A stranger's record may name any kind.
      if (find_fact_kind("check.stopped")->accepts(violation.kind))
        note_stop(violation, *process.memory, process);
      continue;
    }
    process.facts.set("check.race", true,
                      {fmt::format("{} sent {:#x} while {} was still running on the GPU", violation.call,
                                   violation.address, violation.work),
                       process.origin, site_text(violation.site)});
  }
}

}  // namespace inquest
