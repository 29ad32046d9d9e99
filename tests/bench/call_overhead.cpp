// What the agent adds to an MPI call. Run with it preloaded: MPI_ names go through it and PMPI_ names do not,
// so both are timed in one process, in turns.

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

namespace {

struct Api {
  decltype(&MPI_Send) send;
  decltype(&MPI_Recv) recv;
  decltype(&MPI_Isend) isend;
  decltype(&MPI_Irecv) irecv;
  decltype(&MPI_Waitall) waitall;
  decltype(&MPI_Test) test;
  decltype(&MPI_Allreduce) allreduce;
};

const Api kBare = {PMPI_Send, PMPI_Recv, PMPI_Isend, PMPI_Irecv, PMPI_Waitall, PMPI_Test, PMPI_Allreduce};
const Api kWrapped = {MPI_Send, MPI_Recv, MPI_Isend, MPI_Irecv, MPI_Waitall, MPI_Test, MPI_Allreduce};

int rank = 0;

template <typename Work>
void compare(const char* name, int calls, Work work) {
  constexpr int kRounds = 401;
  constexpr int kRepeats = 1000;
  const auto time = [&](const Api& api) {
    const auto start = std::chrono::steady_clock::now();
    for (int repeat = 0; repeat < kRepeats; ++repeat) work(api);
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
           kRepeats / calls;
  };
  std::vector<double> bare;
  std::vector<double> added;
  for (int round = 0; round < kRounds; ++round) {
    bare.push_back(time(kBare));
    added.push_back(time(kWrapped) - bare.back());
  }
  std::ranges::sort(bare);
  std::ranges::sort(added);
  if (rank != 0) return;
  std::printf("%-38s %7.1f ns a call bare, %+5.1f ns (quartiles %+.1f to %+.1f)\n", name, bare[kRounds / 2],
              added[kRounds / 2], added[kRounds / 4], added[kRounds * 3 / 4]);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm world = MPI_COMM_WORLD;
  double mine = 1;
  double theirs = 0;
  MPI_Request requests[2];

  if (size == 2) {
    compare("8-byte ping-pong between two ranks", 2, [&](const Api& api) {
      if (rank == 0) api.send(&mine, 1, MPI_DOUBLE, 1, 0, world);
      api.recv(&theirs, 1, MPI_DOUBLE, 1 - rank, 0, world, MPI_STATUS_IGNORE);
      if (rank == 1) api.send(&mine, 1, MPI_DOUBLE, 0, 0, world);
    });
  } else {
    compare("Send and Recv with MPI_PROC_NULL", 2, [&](const Api& api) {
      api.send(&mine, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, world);
      api.recv(&theirs, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, world, MPI_STATUS_IGNORE);
    });
    compare("Irecv, Isend and Waitall to itself", 3, [&](const Api& api) {
      api.irecv(&theirs, 1, MPI_DOUBLE, 0, 0, world, &requests[0]);
      api.isend(&mine, 1, MPI_DOUBLE, 0, 0, world, &requests[1]);
      api.waitall(2, requests, MPI_STATUSES_IGNORE);
    });
    compare("Allreduce", 1,
            [&](const Api& api) { api.allreduce(&mine, &theirs, 1, MPI_DOUBLE, MPI_SUM, world); });
    MPI_Irecv(&theirs, 1, MPI_DOUBLE, 0, 1, world, &requests[0]);
    compare("Test of an unfinished request", 1, [&](const Api& api) {
      int done = 0;
      api.test(&requests[0], &done, MPI_STATUS_IGNORE);
    });
    MPI_Send(&mine, 1, MPI_DOUBLE, 0, 1, world);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
}
