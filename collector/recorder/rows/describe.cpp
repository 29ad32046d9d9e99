#include "collector/recorder/rows/describe.h"

#include <sys/wait.h>

#include <charconv>
#include <csignal>

#include "collector/recorder/rows/environment.h"
#include "collector/recorder/system.h"

namespace inquest::recorder {
namespace {

using flight::Death;

store::MaybeInteger first_number(const Snapshot& snapshot, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const std::string_view text = snapshot.variable(name);
    if (store::Integer number = 0; std::from_chars(text.begin(), text.end(), number).ec == std::errc())
      return number;
  }
  return std::nullopt;
}

// Launchers nest, so Slurm comes last. Its variables name a rank only inside a step.
void describe_rank(const Client& client, store::Process& row) {
  const flight::Mpi& mpi = client.record().mpi;
  const Snapshot& snapshot = client.snapshot();
  if (mpi.size > 0) {
    row.rank = mpi.rank;
    row.ranks = mpi.size;
    return;
  }
  row.rank = first_number(snapshot, {"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "JSM_NAMESPACE_RANK",
                                     "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "FLUX_TASK_RANK", "RANK"});
  row.ranks = first_number(snapshot, {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "JSM_NAMESPACE_SIZE",
                                      "PMI_SIZE", "FLUX_JOB_SIZE", "WORLD_SIZE", "SLURM_STEP_NUM_TASKS"});
  if (!row.rank && !snapshot.variable("SLURM_STEP_ID").empty())
    row.rank = first_number(snapshot, {"SLURM_PROCID"});
}

void describe_death(const Death& death, const Snapshot& snapshot, store::Process& row) {
  row.fate = death.cause == Death::Cause::signal      ? "signal"
             : death.cause == Death::Cause::mpi_abort ? "mpi_abort"
                                                      : "exit";
  row.time = death.time;
  row.stack_pointer = stored(death.registers[flight::kStackPointer]);
  row.stuck = death.stuck;
  if (death.cause != Death::Cause::signal) row.exit_status = death.status;
  if (death.signal == 0) return;
  row.signal = death.signal;
  row.signal_code = death.code;
  if (death.code > 0 && death.code != SI_KERNEL) row.fault_address = stored(death.address);
  if (death.access == flight::Access::read) row.fault_access = "read";
  if (death.access == flight::Access::write) row.fault_access = "write";
  if (death.access == flight::Access::execute) row.fault_access = "execute";
  if (const std::size_t end = snapshot.exception.find('\n'); end != std::string::npos) {
    const std::string_view type = std::string_view(snapshot.exception).substr(0, end);
    // As the name of its type information, since only symbols are demangled.
    constexpr std::string_view kPrefix = "typeinfo name for ";
    const std::string name = demangle("_ZTS" + std::string(type.substr(type.starts_with('*') ? 1 : 0)));
    row.exception_type = name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : std::string(type);
    row.exception_message = snapshot.exception.substr(end + 1);
  }
}

store::Process process_row(const Client& client, store::Integer id) {
  const flight::FlightRecord& record = client.record();
  const Snapshot& snapshot = client.snapshot();
  store::Process row{.id = id,
                     .node = kNodeId,
                     .pid = record.pid,
                     .fate = client.ended_at() ? "vanished" : "alive",
                     .time = client.ended_at().value_or(wall_time())};
  describe_rank(client, row);
  if (client.dying()) {
    describe_death(record.death, snapshot, row);
  } else if (const auto status = client.wait_status()) {
    if (WIFSIGNALED(*status)) row.signal = WTERMSIG(*status);
    if (WIFEXITED(*status)) row.exit_status = WEXITSTATUS(*status);
  }
  return row;
}

store::Numbers variables_of(const Snapshot& snapshot, store::SharedRows& shared) {
  store::Numbers variables;
  for (const std::string& entry : snapshot.environment) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name != entry && is_recorded(name))
      variables.push_back(shared.variables.add({.name = name, .value = entry.substr(name.size() + 1)}));
  }
  return variables;
}

store::MemoryMap memory_map_row(const Snapshot& snapshot, store::Integer process, store::SharedRows& shared) {
  store::MemoryMap row{process};
  Word end = 0;
  for (const Snapshot::Mapping& mapping : snapshot.mappings) {
    row.regions.push_back(shared.regions.add({.bytes = stored(mapping.end - mapping.begin),
                                              .permissions = mapping.permissions,
                                              .path = mapping.path}));
    row.gaps.push_back(stored(mapping.begin - end));
    end = mapping.end;
  }
  return row;
}

store::Timeline timeline_row(const Client& client, store::Integer process) {
  store::Timeline row{process};
  for (const Sample& sample : client.history()) {
    row.times.push_back(sample.time);
    row.resident_bytes.push_back(sample.resident_bytes);
    row.gpu_bytes.push_back(sample.gpu_bytes);
    row.requests.push_back(sample.requests);
    row.communicators.push_back(sample.communicators);
  }
  return row;
}

void describe_threads(Description& description) {
  const Client& client = description.client;
  const Snapshot& snapshot = client.snapshot();
  const Death& death = client.record().death;
  std::map<int, flight::ThreadState> threads = snapshot.threads;
  if (client.dying()) threads[death.tid] = {.registers = death.registers, .known = ~0U};
  for (const auto& [tid, state] : threads) {
    const Unwound& unwound = description.threads[tid] = unwind(description.space, state);
    const auto python = snapshot.python_traces.find(tid);
    description.rows.threads.push_back({.process = description.process,
                                        .tid = tid,
                                        .name = text_of(state.name),
                                        .failed = client.dying() && tid == death.tid ? 1 : 0,
                                        .stack = description.stacks.add(description.space, unwound.frames),
                                        .python_stack = python == snapshot.python_traces.end()
                                                            ? std::nullopt
                                                            : description.stacks.add_python(python->second)});
  }
}

}  // namespace

store::Record describe(const Client& client, store::Integer process, Modules& modules, StackTable& stacks,
                       store::SharedRows& shared) {
  const Snapshot& snapshot = client.snapshot();
  const AddressSpace space(snapshot, client.pid(), modules);
  Description description{client, process, space, stacks};
  store::Record& rows = description.rows;
  rows.processes.push_back(process_row(client, process));
  if (const Death& death = client.record().death;
      death.signal == SIGSEGV && grows_stack(space, death.registers))
    rows.processes.back().stack_pointer = stored(death.address);
  rows.processes.back().variables = variables_of(snapshot, shared);
  rows.memory_maps.push_back(memory_map_row(snapshot, process, shared));
  rows.timelines.push_back(timeline_row(client, process));
  description.program = {.command = without_secrets(snapshot.command), .limits = snapshot.limits};
  // A snapshot from before a process vanished shows where it was then, not at its end.
  if (client.dying() || !client.ended_at()) describe_threads(description);
  describe_mpi(description);
  describe_cuda(description);
  describe_checks(description);
  rows.processes.back().program = shared.programs.add(std::move(description.program));
  return std::move(rows);
}

}  // namespace inquest::recorder
