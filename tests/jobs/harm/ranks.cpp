// MPI jobs whose surroundings are what is tested. Rank 1 is the one that crashes.

#include <cuda_runtime.h>
#include <mpi.h>

#include <cstdio>
#include <cstdlib>

#include "tests/jobs/harm/kernel.h"
#include "tests/jobs/programs/scenario.h"

namespace {

int rank = 0;

SCENARIO(healthy) {
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) std::printf("sum %d\n", sum);
}

SCENARIO(crash) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) *opaque(reinterpret_cast<int*>(8)) = 1;
  MPI_Barrier(MPI_COMM_WORLD);
}

// Every table of the flight record turns over many times.
SCENARIO(resident_after_millions_of_calls) {
  static int data[2048];
  for (int round = 0; round < 500'000; ++round) {
    MPI_Request requests[2];
    MPI_Irecv(&data[round % 1024], 1, MPI_INT, 0, round % 1000, MPI_COMM_SELF, &requests[0]);
    MPI_Isend(&data[1024 + (round % 1024)], 1, MPI_INT, 0, round % 1000, MPI_COMM_SELF, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_SELF);
    if (round % 25 != 0) continue;
    MPI_Comm communicator;
    MPI_Comm_dup(MPI_COMM_SELF, &communicator);
    MPI_Comm_free(&communicator);
    MPI_Datatype datatype;
    MPI_Type_contiguous(2, MPI_INT, &datatype);
    MPI_Type_commit(&datatype);
    MPI_Type_free(&datatype);
    void* buffer = nullptr;
    cudaMalloc(&buffer, 64);
    cudaFree(buffer);
  }
  std::printf("%ld\n", kilobytes_of("VmRSS"));
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  run_scenario(argc, argv);
  return MPI_Finalize();
}
