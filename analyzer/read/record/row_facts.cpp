#include "analyzer/read/record/row_facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/case/ascii.h"
#include "analyzer/case/fact_kinds.h"
#include "analyzer/case/launch.h"
#include "analyzer/read/state/gpu_support.h"
#include "analyzer/read/state/mpi_identity.h"
#include "analyzer/read/state/read_state.h"

namespace inquest::record {
namespace {

using state::text_of;

// A later format may have values that this one does not know.
void set_if_valid(Facts& facts, std::string_view name, const std::string& value, const Evidence& evidence) {
  if (find_fact_kind(name)->accepts(value)) facts.set(name, value, evidence);
}

// The exit status after a fatal error holds the error's class, by each family's own numbers.
std::string error_class(int status, bool open_mpi) {
  constexpr std::array kShared = {"other", "buffer", "count", "type", "tag", "comm", "rank"};
  const int number = open_mpi ? status : status & 0x7f;
  // Both also exit with 1 when they give up for other reasons.
  if (number >= 2 && number < std::ssize(kShared)) return kShared.at(number);
  return number == (open_mpi ? 15 : 14)  ? "truncate"
         : number == (open_mpi ? 8 : 7)  ? "root"
         : number == (open_mpi ? 10 : 9) ? "op"
                                         : "other";
}

void note_launcher(const Command& command, const Process& process, const Facts& node, Facts& job) {
  constexpr std::array<std::pair<const char*, const char*>, 5> kLaunchers = {
      {{"env.JSM_NAMESPACE_SIZE", "jsrun"},
       {"env.OMPI_COMM_WORLD_RANK", "openmpi"},
       {"env.MPI_LOCALRANKID", "hydra"},
       {"env.FLUX_TASK_RANK", "flux"},
       {"env.SLURM_STEP_ID", "srun"}}};
  for (const auto& [variable, launcher] : kLaunchers) {
    if (process.facts.find(variable)) return job.set("job.launcher", launcher, {.origin = process.origin});
  }
  if (const std::string kind = Launch(command).kind(text_of(node, "mpi.vendor")); !kind.empty())
    job.set("job.launcher", kind, {.origin = process.origin});
}

}  // namespace

void note_reason(const store::Node& node, Origin origin, Facts& facts) {
  set_if_valid(facts, "record.reason", node.reason,
               {node.reason == "hang" ? "no rank made progress for as long as --hang-timeout allows" : "",
                origin, node.reason});
}

void note_end(const ProcessRows& rows, Process& process) {
  const store::Process& row = *rows.process;
  Facts& facts = process.facts;
  const Evidence evidence{.origin = process.origin};
  facts.set("process.recorded", true, evidence);
  facts.set("requests.open", row.open_requests, evidence);
  set_if_valid(facts, "mpi.phase", row.mpi_phase, evidence);
  set_if_valid(facts, "fault.access", row.fault_access.value_or(""), evidence);
  if (process.activity) {
    const std::vector<Call>& calls = process.activity->calls;
    const auto current = std::ranges::find(calls, Progress::in_call, &Call::progress);
    if (current != calls.end()) facts.set("mpi.call", current->name, evidence);
  }
  if (row.fate == "alive") return;
  const bool mpi_error = row.fate == "exit" && !row.signal && process.state == State::aborted;
  set_if_valid(facts, "process.ending",
               mpi_error                              ? "mpi_error"
               : row.signal && row.fate != "vanished" ? "signal"
                                                      : row.fate,
               evidence);
  facts.set("process.stuck", row.stuck != 0, evidence);
  if (mpi_error && row.mpi_phase == "running") {
    const bool open_mpi = rows.program->mpi_version.value_or("").find("Open MPI") != std::string::npos;
    facts.set("mpi.error_class", error_class(process.exit_status.value_or(0), open_mpi), evidence);
  }
  if (row.exception_type) {
    const std::string message = row.exception_message.value_or("");
    facts.set("process.exception", *row.exception_type,
              {*row.exception_type + (message.empty() ? "" : ": " + message), process.origin, "exception"});
    // As the C++ library prints it, for the signatures that know an exception by its text.
    process.messages.push_back({fmt::format("terminate called after throwing an instance of '{}' what(): {}",
                                            *row.exception_type, message),
                                process.origin});
  }
}

void note_program(const store::Program& row, Origin origin, Facts& facts) {
  if (row.mpi_version) read_probe_output(*row.mpi_version, origin, facts);
  if (row.mpi_library) facts.set_if_unknown("mpi.library", *row.mpi_library, {*row.mpi_library, origin});
}

void note_gpu_support_of(const store::Process& row, const Facts& node, Process& process) {
  Facts& facts = process.facts;
  const std::string vendor = text_of(node, "mpi.vendor");
  const bool switched_off = vendor == "mpich" && as_flag(text_of(facts, "env.MPIR_CVAR_ENABLE_GPU")) == false;
  // MPICH's answer follows its switch, Open MPI 4's only its build, and MVAPICH's is always yes.
  if (row.mpi_cuda_support && !node.find("mpi.gpu_built") &&
      ((vendor == "mpich" && !switched_off) || *row.mpi_cuda_support != 0)) {
    note_gpu_support({.built = *row.mpi_cuda_support != 0}, process.origin, node, facts);
  }
  const Facts& build = facts.find("mpi.gpu_built") ? facts : node;
  if (!node.find("mpi.gpu_enabled") && text_of(build, "mpi.gpu_built") != "false")
    note_gpu_switches(node, facts);
  // A record knows that a variable is unset, and these two switches are off by default.
  const std::string name = vendor == "cray" ? "MPICH_GPU_SUPPORT_ENABLED" : "MV2_USE_CUDA";
  if ((vendor == "cray" || (vendor == "mvapich" && text_of(node, "mpi.version").starts_with("2."))) &&
      !facts.find("env." + name)) {
    note_gpu_support({.enabled = false, .setting = name + " is not set"}, process.origin, node, facts);
  }
}

void describe_mpi_once(Facts& facts) {
  const Fact* vendor = facts.find("mpi.vendor");
  if (!vendor) return;
  const Fact* built = facts.find("mpi.gpu_built");
  const Evidence evidence =
      built ? built->evidence
            : Evidence{text_of(facts, "mpi.version") +
                           (facts.find("mpi.library") ? ", " + text_of(facts, "mpi.library") : ""),
                       vendor->evidence.origin,
                       std::string(find_fact_kind("mpi.vendor")->label_of(text_of(facts, "mpi.vendor")))};
  for (const char* name : {"mpi.vendor", "mpi.version"}) {
    if (const Fact* fact = facts.find(name)) facts.set(name, fact->value, evidence);
  }
}

void note_driver_versions(Facts& facts) {
  const std::string library = text_of(facts, "gpu.library_version");
  const std::string module = text_of(facts, "gpu.driver_version");
  if (library.empty() || module.empty()) return;
  facts.set("gpu.library_mismatch", library != module,
            {fmt::format("libcuda is {}, and the kernel module {}", library, module),
             facts.find("gpu.driver_version")->evidence.origin, "driver"});
}

void note_launch(const store::Node& node, const ProcessRows& rows, const Process& process,
                 const Facts& node_facts, Case& job) {
  const auto is_known = [&](const char* name) { return job.facts.find(name) != nullptr; };
  if (!job.commands.empty() &&
      std::ranges::all_of(std::array{"job.ranks", "job.program", "job.launcher", "job.nodes"}, is_known))
    return;
  const store::Process& row = *rows.process;
  const Command& own_command = rows.program->command;
  const Evidence evidence{.origin = process.origin};
  if (row.ranks) job.facts.set_if_unknown("job.ranks", *row.ranks, evidence);
  if (!own_command.empty()) job.facts.set_if_unknown("job.program", own_command[0], evidence);
  const Command& command = node.command.empty() && !row.rank ? own_command : node.command;
  if (!command.empty() && job.commands.empty()) job.commands.push_back(command);
  if (!is_known("job.launcher")) note_launcher(command, process, node_facts, job.facts);
  // Under another launcher, a step is only that of its daemons.
  const bool in_own_step = text_of(job.facts, "job.launcher") == "srun";
  for (const char* variable : {"env.OMPI_MCA_orte_num_nodes", "env.OMPI_MCA_num_nodes", "env.FLUX_JOB_NNODES",
                               in_own_step ? "env.SLURM_STEP_NUM_NODES" : ""}) {
    if (const auto nodes = whole_number(text_of(process.facts, variable)))
      job.facts.set_if_unknown("job.nodes", *nodes, evidence);
  }
  const std::string local = text_of(process.facts, "env.MPI_LOCALNRANKS") +
                            text_of(process.facts, "env.OMPI_COMM_WORLD_LOCAL_SIZE");
  if (row.ranks.value_or(1) == 1 || local == std::to_string(row.ranks.value_or(1)))
    job.facts.set_if_unknown("job.nodes", 1, evidence);
}

void warn_once(std::string warning, Case& job) {
  if (std::ranges::count(job.warnings, warning) == 0) job.warnings.push_back(std::move(warning));
}

void note_observed(const store::Process& row, const Facts& node, Process& process, Case& job) {
  const auto is_mpi = [](const Frame& frame) {
    return frame.function.starts_with("MPI_") || frame.function.starts_with("PMPI_");
  };
  if (row.mpi_phase == "none" && std::ranges::none_of(process.frames(), is_mpi)) return;
  process.facts.set("mpi.observed", row.mpi_phase != "none", {.origin = process.origin});
  if (row.mpi_phase != "none") return;
  warn_once(fmt::format("The MPI calls were not observed, so the buffers are unknown. Load Inquest first: "
                        "LD_PRELOAD=libinquest.so:{}",
                        node.find("mpi.library") ? text_of(node, "mpi.library") : "libmpi.so"),
            job);
}

}  // namespace inquest::record
