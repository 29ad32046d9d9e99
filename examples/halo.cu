// A halo exchange straight from GPU memory. It is correct, but crashes under an MPI that is not CUDA-aware.

#include <cuda_runtime.h>
#include <mpi.h>

#include <cstdio>

constexpr int kCells = 1 << 20;

float* make_halo() {
  float* halo = nullptr;
  if (cudaMalloc(&halo, kCells * sizeof(float)) != cudaSuccess) MPI_Abort(MPI_COMM_WORLD, 1);
  return halo;
}

void exchange(const float* mine, float* theirs, int peer) {
  MPI_Request requests[2];
  MPI_Irecv(theirs, kCells, MPI_FLOAT, peer, 7, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(mine, kCells, MPI_FLOAT, peer, 7, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  float* mine = make_halo();
  float* theirs = make_halo();
  MPI_Barrier(MPI_COMM_WORLD);
  exchange(mine, theirs, rank ^ 1);
  std::printf("rank %d exchanged its halo\n", rank);
  MPI_Finalize();
}
