#include "collector/agent/process/job.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "collector/agent/flight/rendezvous.h"
#include "collector/agent/process/system.h"

namespace inquest::agent {
namespace {

using Name = Line<256>;

std::array<char, PATH_MAX> working_directory;

std::string_view first_set(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const auto value = variable(name); !value.empty()) return value;
  }
  return {};
}

// The port of mpiexec, which every node's proxy is given; or else the proxy itself.
Word hydra_name(pid_t proxy) {
  static std::array<char, 1024> buffer;
  Line<64> path;
  path << "/proc/" << proxy << "/cmdline";
  std::string_view port = after(after(read_file(path.c_str(), buffer), "--control-port"), ":");
  const Word number = take_number(port, 10);
  return number != 0 ? number : proxy;
}

// Tells this launch from another of the same user, also within one batch job.
Name launch_name() {
  Name name;
  std::string_view pmi_socket = variable("PMI_FD");
  const auto by_launcher =
      first_set({"OMPI_MCA_ess_base_jobid", "PMIX_NAMESPACE", "PALS_APID", "MPIRUN_ID", "FLUX_JOB_ID"});
  if (!by_launcher.empty()) return name << by_launcher;
  // Hydra names no job, but one proxy makes the sockets of all its ranks.
  if (!pmi_socket.empty() && !variable("MPI_LOCALRANKID").empty()) {
    const pid_t proxy = flight::trusted_peer(static_cast<int>(take_number(pmi_socket, 10)));
    return name << hydra_name(proxy > 0 ? proxy : getppid());
  }
  if (const auto step = variable("SLURM_STEP_ID"); !step.empty())
    return name << variable("SLURM_JOB_ID") << "." << step;
  return name << (variable("TORCHELASTIC_RUN_ID").empty() ? getpid() : getppid());
}

bool under_mpirun() {
  return !first_set({"OMPI_COMM_WORLD_RANK", "MPI_LOCALRANKID", "MPIRUN_ID"}).empty();
}

// The step of a task that srun started itself, or else empty. The ranks of an mpirun inherit a step from its
// daemons, and not the same on every node.
std::string_view srun_step() {
  const auto step = variable("SLURM_STEP_ID");
  // Slurm numbers a batch script and an interactive shell from 2^32 downwards.
  constexpr std::size_t kSpecialDigits = 10;
  return under_mpirun() || step.size() >= kSpecialDigits ? "" : step;
}

// A requeued job keeps its ID, and numbers its steps anew.
void add_restart(Name& name) {
  std::string_view count = variable("SLURM_RESTART_COUNT");
  if (const Word restarts = take_number(count, 10); restarts > 0) name << "-r" << restarts;
}

// The same on every node. analyzer/read/scheduler/job_cases.cpp reads these names.
Name case_name(std::string_view launch, bool in_spool) {
  Name name;
  const auto job = first_set({"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"});
  if (job.empty()) return name << (in_spool ? "local-" : "") << launch;
  const auto array = variable("SLURM_ARRAY_JOB_ID");
  const auto task = variable("SLURM_ARRAY_TASK_ID");
  if (array.empty() || task.empty()) {
    name << job;
  } else {
    name << array << "_" << task;
  }
  // In the working directory the usual job, of one launch, goes by its ID alone.
  const auto step = srun_step();
  if (!step.empty() && (in_spool || step != "0")) name << "." << step;
  add_restart(name);
  if (in_spool && under_mpirun()) name << "-" << launch;
  return name;
}

}  // namespace

void note_working_directory() {
  if (syscall(SYS_getcwd, working_directory.data(), working_directory.size()) < 0)
    working_directory[0] = '\0';
}

void identify_job(flight::FlightRecord& record) {
  const Name launch = launch_name();
  Name attempt = launch;
  add_restart(attempt);
  const auto given_job = variable("INQUEST_JOB");
  copy_text(record.job, given_job.empty() ? attempt.view() : given_job);

  static Line<PATH_MAX> folder;
  folder.clear();
  const auto given_folder = variable("INQUEST_DIR");
  const auto spool = variable("INQUEST_SPOOL");
  const bool in_spool = given_folder.empty() && spool.starts_with('/');
  if (in_spool) {
    folder << spool << (spool.ends_with('/') ? "" : "/") << geteuid() << "/";
  } else if (!given_folder.starts_with('/')) {
    folder << working_directory.data() << "/";
  }
  folder << given_folder;
  if (given_folder.empty()) {
    const Name name = case_name(launch.view(), in_spool);
    folder << "inquest-";
    for (const char letter : name.view()) folder << std::string_view(letter == '/' ? "-" : &letter, 1);
  }
  copy_text(record.case_folder, folder.view());
}

}  // namespace inquest::agent
