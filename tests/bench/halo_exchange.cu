// Two ranks swap six faces of SIDE x SIDE doubles in each step, and do little else. Built with nvcc, the
// faces are in device memory and a kernel packs each. Prints the median seconds of a step, and a checksum.
//   halo_exchange SIDE STEPS

#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kFaces = 6;

#ifdef __NVCC__

__global__ void pack_face(double* outgoing, const double* incoming, int count) {
  if (const int index = (blockIdx.x * blockDim.x) + threadIdx.x; index < count)
    outgoing[index] = incoming[index] + 1;
}

double* new_face(int count) {
  double* face = nullptr;
  cudaMalloc(&face, count * sizeof *face);
  cudaMemset(face, 0, count * sizeof *face);
  return face;
}

void pack(double** outgoing, double** incoming, int count) {
  for (int face = 0; face < kFaces; ++face)
    pack_face<<<(count + 255) / 256, 256>>>(outgoing[face], incoming[face], count);
  cudaDeviceSynchronize();
}

double first_of(const double* face) {
  double value = 0;
  cudaMemcpy(&value, face, sizeof value, cudaMemcpyDefault);
  return value;
}

#else

double* new_face(int count) {
  return new double[count]();
}

void pack(double** outgoing, double** incoming, int count) {
  for (int face = 0; face < kFaces; ++face)
    std::transform(incoming[face], incoming[face] + count, outgoing[face],
                   [](double value) { return value + 1; });
}

double first_of(const double* face) {
  return *face;
}

#endif

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int count = std::atoi(argv[1]) * std::atoi(argv[1]);
  double* outgoing[kFaces];
  double* incoming[kFaces];
  for (int face = 0; face < kFaces; ++face) {
    outgoing[face] = new_face(count);
    incoming[face] = new_face(count);
  }
  std::vector<double> times(std::atoi(argv[2]));
  for (double& time : times) {
    const double start = MPI_Wtime();
    MPI_Request requests[2 * kFaces];
    pack(outgoing, incoming, count);
    for (int face = 0; face < kFaces; ++face)
      MPI_Irecv(incoming[face], count, MPI_DOUBLE, rank ^ 1, face, MPI_COMM_WORLD, &requests[face]);
    for (int face = 0; face < kFaces; ++face)
      MPI_Isend(outgoing[face], count, MPI_DOUBLE, rank ^ 1, face, MPI_COMM_WORLD, &requests[kFaces + face]);
    MPI_Waitall(2 * kFaces, requests, MPI_STATUSES_IGNORE);
    time = MPI_Wtime() - start;
  }
  std::sort(times.begin(), times.end());
  if (rank == 0) std::printf("%.9f %.0f\n", times[times.size() / 2], first_of(incoming[0]));
  MPI_Finalize();
}
