#include "collector/recorder/failure.h"

#include <csignal>
#include <cstdlib>

namespace inquest::recorder {
namespace {

using Cause = flight::Death::Cause;
using Phase = flight::Mpi::Phase;

// Of the launchers, only Open MPI's always fails a job whose rank exits with 0 but without MPI_Finalize.
bool must_finalize(const Snapshot& process) {
  return !process.variable("OMPI_COMM_WORLD_RANK").empty() &&
         process.variable("OMPI_MCA_orte_allowed_exit_without_sync").empty() &&
         process.variable("PRTE_MCA_prte_allowed_exit_without_sync").empty();
}

}  // namespace

bool crashed(const Client& client) {
  const int signal = client.record().death.signal;
  return signal != 0 && signal != SIGTERM && signal != SIGXCPU;
}

Failure failure_of(const Client& client) {
  const flight::FlightRecord& record = client.record();
  const flight::Death& death = record.death;
  const bool in_mpi = record.mpi.phase == Phase::starting || record.mpi.phase == Phase::running;
  const bool status_zero = death.cause == Cause::none
                               ? client.wait_status() == 0
                               : death.cause == Cause::exit && (death.status & 0xff) == 0;
  if (death.cause == Cause::clean_exit || (status_zero && !in_mpi)) return Failure::none;
  if (status_zero) return must_finalize(client.snapshot()) ? Failure::job : Failure::perhaps;
  if (in_mpi) return Failure::job;
  // After MPI_Finalize a rank may have become another program, whose status is not always to be had.
  if (death.cause == Cause::none && !client.wait_status()) return Failure::perhaps;
  if (client.is_rank() || crashed(client) || record.cuda.first_sticky_error.code != 0)
    return Failure::process;
  // Healthy jobs stop helpers that use a GPU, and run some that fail. `inquest run` learns the job's status,
  // and removes the case if that is zero.
  return std::getenv("INQUEST_JOB") ? Failure::process : Failure::perhaps;
}

}  // namespace inquest::recorder
