// Two ranks that pass GPU and host buffers to MPI, rightly and wrongly. With nvcc it runs on a GPU, and
// without on the stand-in driver.

#include <cuda.h>
#include <cuda_runtime.h>
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "scenario.h"

constexpr int kCount = 1 << 20;
constexpr std::size_t kBytes = kCount * sizeof(float);

int rank = 0;
int peer = 0;

__global__ void fill(float* values) {
  values[0] = 1;
}

__global__ void stray_write(float* values) {
  values[1L << 40] = 1;
}

__global__ void endless(volatile float* values) {
  while (values[0] >= 0) {
  }
}

template <typename Kernel>
void launch(Kernel kernel, float* values) {
  void* arguments[] = {&values};
  cudaLaunchKernel(reinterpret_cast<const void*>(kernel), 1, 1, arguments, 0, nullptr);
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "giving up after %d\n", static_cast<int>(error));
  MPI_Abort(MPI_COMM_WORLD, 3);
}

float* on_device(std::size_t bytes = kBytes) {
  void* values = nullptr;
  check(cudaMalloc(&values, bytes));  // @malloc
  return static_cast<float*>(values);
}

float* on_host(std::size_t bytes = kBytes) {
  return static_cast<float*>(std::calloc(bytes, 1));
}

// Both ranks send, so that both fail alike.
void exchange(const float* mine, int count = kCount, MPI_Datatype type = MPI_FLOAT, float* theirs = nullptr) {
  if (!theirs) theirs = on_host(4 * kBytes);
  MPI_Request requests[2];
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Irecv(theirs, count, type, peer, 7, MPI_COMM_WORLD, &requests[0]);  // @receive
  MPI_Isend(mine, count, type, peer, 7, MPI_COMM_WORLD, &requests[1]);    // @send
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

SCENARIO(device) {
  exchange(on_device());
}

SCENARIO(device_small) {
  exchange(on_device(), 8);
}

SCENARIO(device_receive) {
  exchange(on_host(), 8, MPI_FLOAT, on_device());
}

SCENARIO(pooled) {
  void* values = nullptr;
  check(cudaMallocAsync(&values, kBytes, nullptr));  // @pool
  check(cudaDeviceSynchronize());
  exchange(static_cast<float*>(values));
}

// Two pieces, so that the message crosses from one into the other.
void exchange_mapped() {
  check(cudaFree(nullptr));
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUdeviceptr start = 0;
  cuMemAddressReserve(&start, kBytes, 0, 0, 0);
  for (std::size_t offset = 0; offset < kBytes; offset += kBytes / 2) {
    CUmemGenericAllocationHandle piece = 0;
    cuMemCreate(&piece, kBytes / 2, &properties, 0);
    cuMemMap(start + offset, kBytes / 2, 0, piece, 0);  // @map
  }
  const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  cuMemSetAccess(start, kBytes, &access, 1);
  exchange(reinterpret_cast<float*>(start));
}

SCENARIO(mapped) {
  exchange_mapped();
}

// More than the flight record's own table holds. A real GPU has no pieces this small.
SCENARIO(mapped_after_many) {
  constexpr std::size_t kPieces = 1 << 17;
  check(cudaFree(nullptr));
  CUdeviceptr start = 0;
  cuMemAddressReserve(&start, kPieces, 0, 0, 0);
  for (std::size_t piece = 0; piece < kPieces; ++piece) cuMemMap(start + piece, 1, 0, 1, 0);
  exchange_mapped();
}

// Every other float of 16. The datatype is freed while the request is open, as MPI allows.
SCENARIO(strided) {
  MPI_Datatype column;
  MPI_Type_vector(8, 1, 2, MPI_FLOAT, &column);
  MPI_Type_commit(&column);
  MPI_Request request;
  MPI_Irecv(on_device(), 1, column, peer, 7, MPI_COMM_WORLD, &request);  // @strided
  MPI_Type_free(&column);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Send(on_host(), 8, MPI_FLOAT, peer, 7, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void PetscSFBcastBegin(MPI_Request* requests) {
  MPI_Startall(2, requests);
}

SCENARIO(persistent) {
  MPI_Request requests[2];
  MPI_Recv_init(on_host(), 8, MPI_FLOAT, peer, 7, MPI_COMM_WORLD, &requests[0]);
  MPI_Send_init(on_device(), 8, MPI_FLOAT, peer, 7, MPI_COMM_WORLD, &requests[1]);  // @persistent
  MPI_Barrier(MPI_COMM_WORLD);
  PetscSFBcastBegin(requests);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

SCENARIO(allreduce) {
  const float* mine = on_device();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Allreduce(mine, on_host(), 256, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);  // @allreduce
}

SCENARIO(alltoallv) {
  const int counts[] = {3, 3};
  const int starts[] = {10, 100};
  const float* mine = on_device();
  MPI_Request request;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Ialltoallv(mine, counts, starts, MPI_FLOAT, on_host(),  // @alltoallv
                 counts, starts, MPI_FLOAT, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Only the root's receive buffer and arrays count; the other rank passes rubbish.
SCENARIO(gatherv) {
  const int counts[] = {4, 4};
  const int starts[] = {0, 4};
  const int* rubbish = reinterpret_cast<int*>(8);
  float* all = on_device();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Gatherv(on_host(), 4, MPI_FLOAT, all,  // @gatherv
              rank ? rubbish : counts, rank ? rubbish : starts, MPI_FLOAT, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
}

SCENARIO(flood) {
  const float* values = on_device();
  std::vector<MPI_Request> requests(1000);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int index = 0; index < 1000; ++index) {
    MPI_Isend(values + index, 1, MPI_FLOAT, peer, index, MPI_COMM_WORLD, &requests[index]);  // @flood
  }
  MPI_Waitall(1000, requests.data(), MPI_STATUSES_IGNORE);
}

SCENARIO(freed) {
  float* values = on_device();
  on_device();
  check(cudaFree(values));  // @free
  exchange(values);
}

SCENARIO(overrun) {
  exchange(on_device(), 4 * kCount);
}

SCENARIO(overrun_host) {
  char* pages =
      static_cast<char*>(mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + 4096, 4096, PROT_NONE);
  exchange(reinterpret_cast<float*>(pages + 4096) - 4, 8);
}

// Beside real device memory, to which it looks alike.
SCENARIO(protected_host) {
  on_device();
  auto* values =
      static_cast<float*>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  values[0] = 1;
  mprotect(values, kBytes, PROT_NONE);
  exchange(values);
}

SCENARIO(wild_buffer) {
  exchange(reinterpret_cast<float*>(0x10000000000), 8);
}

SCENARIO(host_reads_device) {
  const float* values = on_device();
  if (rank == 1) std::printf("%f\n", values[3]);  // @host-read
  MPI_Barrier(MPI_COMM_WORLD);
}

// After one message of each kind that the host can reach.
SCENARIO(null_pointer) {
  void* pinned = nullptr;
  void* managed = nullptr;
  check(cudaMallocHost(&pinned, 64));
  check(cudaMallocManaged(&managed, 64));
  exchange(static_cast<float*>(pinned), 8, MPI_FLOAT, static_cast<float*>(managed));
  exchange(on_host(), 4);
  if (rank == 1) *opaque<int*>(nullptr) = 1;  // @null
  MPI_Barrier(MPI_COMM_WORLD);
}

// The error comes to light in a later call, and is ignored there.
SCENARIO(kernel_fault) {
  float* values = on_device();
  launch(fill, values);
  if (rank == 1) launch(stray_write, values);
  cudaDeviceSynchronize();  // @synchronize
  check(cudaMemcpy(on_host(), values, 4, cudaMemcpyDefault));
  MPI_Barrier(MPI_COMM_WORLD);
}

SCENARIO(kernel_fault_in_mpi) {
  float* values = on_device();
  if (rank == 1) launch(stray_write, values);
  exchange(values);
}

// One request that no GPU could meet, which leaves the GPU alone.
SCENARIO(gpu_out_of_memory) {
  on_device();
  if (rank == 1) on_device(std::size_t{1} << 44);
  MPI_Barrier(MPI_COMM_WORLD);
}

SCENARIO(gpu_leak) {
  for (int step = 0; step < 120; ++step, usleep(25'000)) on_device();
  on_device(std::size_t{1} << 44);
}

SCENARIO(gpu_hang) {
  float* values = on_device();
  check(cudaMemcpy(values, on_host(), 4, cudaMemcpyDefault));
  if (rank == 1) launch(endless, values);
  cudaDeviceSynchronize();  // @gpu-wait
  MPI_Barrier(MPI_COMM_WORLD);
}

void report(const float* theirs) {
  float value = 0;
  check(cudaMemcpy(&value, theirs + 5, sizeof value, cudaMemcpyDefault));
  if (rank == 0) std::printf("received %g\n", value);
}

SCENARIO(healthy_device) {
  const std::vector<float> values(kCount, 41.0F + static_cast<float>(rank));
  float* mine = on_device();
  float* theirs = on_device();
  check(cudaMemcpy(mine, values.data(), kBytes, cudaMemcpyDefault));
  exchange(mine, kCount, MPI_FLOAT, theirs);
  report(theirs);
  check(cudaFree(mine));
}

SCENARIO(healthy_staged) {
  const std::vector<float> values(kCount, 41.0F + static_cast<float>(rank));
  float* staged = on_host();
  float* theirs = on_device();
  exchange(values.data(), kCount, MPI_FLOAT, staged);
  check(cudaMemcpy(theirs, staged, kBytes, cudaMemcpyDefault));
  report(theirs);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  peer = rank ^ 1;
  run_scenario(argc, argv);
  MPI_Finalize();
}
