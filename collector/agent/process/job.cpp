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
    return name << (proxy > 0 ? proxy : getppid());
  }
  if (const auto step = variable("SLURM_STEP_ID"); !step.empty())
    return name << variable("SLURM_JOB_ID") << "." << step;
  return name << (variable("TORCHELASTIC_RUN_ID").empty() ? getpid() : getppid());
}

}  // namespace

void note_working_directory() {
  if (syscall(SYS_getcwd, working_directory.data(), working_directory.size()) < 0)
    working_directory[0] = '\0';
}

void identify_job(flight::FlightRecord& record) {
  const Name launch = launch_name();
  const auto given_job = variable("INQUEST_JOB");
  copy_text(record.job, given_job.empty() ? launch.view() : given_job);

  static Line<PATH_MAX> folder;
  folder.clear();
  const auto given_folder = variable("INQUEST_DIR");
  if (!given_folder.starts_with('/')) folder << working_directory.data() << "/";
  folder << given_folder;
  if (given_folder.empty()) {
    const auto scheduled = first_set({"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"});
    folder << "inquest-";
    for (const char letter : scheduled.empty() ? launch.view() : scheduled) {
      folder << std::string_view(letter == '/' ? "-" : &letter, 1);
    }
  }
  copy_text(record.case_folder, folder.view());
}

}  // namespace inquest::agent
