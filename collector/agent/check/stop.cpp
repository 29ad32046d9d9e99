#include "collector/agent/check/stop.h"

#include <ucontext.h>
#include <unistd.h>

#include "collector/agent/death/handler.h"
#include "collector/agent/death/report.h"
#include "collector/agent/death/snapshot.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/recorder_link.h"

namespace inquest::agent {

// Not by abort(): MPI's handler would print a backtrace that says nothing, and the program's might carry on.
void stop(flight::Violation::Kind kind, Word address, const std::optional<Block>& block, Word other_address) {
  static std::atomic_flag stopping;
  if (!stopping.test_and_set()) {
    record->violation = {.kind = kind, .address = address, .other_address = other_address};
    if (block && block->source == Block::Source::heap) {
      record->violation.heap_block = {.allocation = {block->begin,
                                                     block->end - block->begin,
                                                     block->allocated_at,
                                                     0,
                                                     block->memory,
                                                     -1,
                                                     {"malloc"}},
                                      .trace = block->freed_at,
                                      .order = block->freed ? next_order() : 0};
    }
  }
  ucontext_t context;
  getcontext(&context);
  report_death({.cause = flight::Death::Cause::signal,
                .tid = thread_id(),
                .signal = SIGABRT,
                .code = SI_TKILL,
                .time = wall_time(),
                .registers = flight::registers_of(context)});
  die_of(SIGABRT);
  // Process 1 of a container ignores the signal.
  _exit(128 + SIGABRT);
}

bool has_warned_of(const flight::Call& call) {
  const auto& races = record->races;
  for (std::uint64_t age = 0; age < races.size(); ++age) {
    if (races.at_age(age).site == call.site) return true;
  }
  return races.total() == flight::kRaces;
}

void warn_of_race(const flight::Call& call, Word address, std::string_view work) {
  static std::atomic_flag warning;
  const KeptErrno kept;
  const BoundedLock lock(warning, 0);
  if (!lock || has_warned_of(call)) return;
  flight::Race& race = record->races.push();
  race = {.site = call.site, .address = address, .call = call.kind};
  copy_text(race.work, work);
  // The call site may be in a library that was loaded since the last one.
  take_snapshot(Threads::none);
  await_warning();
}

}  // namespace inquest::agent
