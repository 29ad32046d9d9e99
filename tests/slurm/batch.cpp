// Jobs for a scheduler to end. Once all ranks have started, the file "started" appears.

#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "tests/jobs/programs/scenario.h"

namespace {

int rank = 0;

void crash() {
  *opaque<volatile int*>(nullptr) = 1;
}

void sleep_for_good() {
  while (opaque(true)) pause();
}

void wait_for_go() {
  while (access("go", F_OK) != 0) usleep(10'000);
}

}  // namespace

SCENARIO(healthy) {}

SCENARIO(idle) {
  sleep_for_good();
}

SCENARIO(crash_while_idle) {
  if (rank == 1) crash();
  sleep_for_good();
}

SCENARIO(segv) {
  if (rank != 1) return;
  wait_for_go();
  crash();
}

SCENARIO(killed) {
  if (rank != 1) return;
  wait_for_go();
  raise(SIGKILL);
}

SCENARIO(mpi_abort) {
  if (rank != 1) return;
  wait_for_go();
  MPI_Abort(MPI_COMM_WORLD, 7);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) std::ofstream("started").flush();
  run_scenario(argc, argv);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
