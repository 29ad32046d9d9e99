// Two ranks with faults that need not crash, for --check and --gpu-dump, and correct code that looks like
// them.

#include <cuda_runtime.h>
#include <mpi.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "scenario.h"

constexpr int kCount = 1 << 16;
constexpr std::size_t kBytes = kCount * sizeof(float);

int rank = 0;
int peer = 0;
float outgoing[4 * kCount];
float incoming[4 * kCount];

// Takes about a third of a second.
__global__ void slow_fill(float* values) {
#ifdef __CUDA_ARCH__
  for (const long long start = clock64(); clock64() - start < 600'000'000;) {
  }
#endif
  values[0] = 1;
}

#ifdef __NVCC__
__device__ void store(float* values, long index) {
  values[index] = 1;  // @stray
}

// The threads go on after the fault, as in a real kernel, so the dump still has them.
__global__ void stray_stencil(float* values) {
  store(values, blockIdx.x == 2 && threadIdx.x == 37 ? 1L << 40 : threadIdx.x);  // @stencil
  __syncthreads();
  for (const long long start = clock64(); clock64() - start < 2'000'000;) {
  }
  values[threadIdx.x] += 1;
}
#else
__global__ void stray_stencil(float*) {}
#endif

__global__ void stray_at_end(float* values) {
  values[1L << 40] = 1;
}

template <typename Kernel>
void launch(Kernel kernel, float* values, cudaStream_t stream = nullptr, int blocks = 1, int threads = 1) {
  void* arguments[] = {&values};
  cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, threads, arguments, 0, stream);
}

float* on_device() {
  float* values = nullptr;
  cudaMalloc(&values, kBytes);  // @malloc
  return values;
}

float* pinned() {
  void* values = nullptr;
  cudaMallocHost(&values, kBytes);
  return static_cast<float*>(values);
}

void exchange(const float* mine, int count = kCount) {
  MPI_Request requests[2];
  MPI_Irecv(incoming, count, MPI_FLOAT, peer, 7, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(mine, count, MPI_FLOAT, peer, 7, MPI_COMM_WORLD, &requests[1]);  // @send
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

MPI_Request receive(float* into, int count = kCount, MPI_Datatype type = MPI_FLOAT, int tag = 7) {
  MPI_Request request;
  MPI_Irecv(into, count, type, peer, tag, MPI_COMM_WORLD, &request);  // @receive
  return request;
}

void send(int count = kCount) {
  MPI_Send(outgoing, count, MPI_FLOAT, peer, 7, MPI_COMM_WORLD);
}

SCENARIO(device) {
  exchange(on_device());
}

SCENARIO(device_persistent) {
  MPI_Request request;
  MPI_Recv_init(on_device(), 8, MPI_FLOAT, peer, 7, MPI_COMM_WORLD, &request);  // @persistent
  MPI_Start(&request);
}

SCENARIO(freed) {
  float* values = on_device();
  cudaFree(values);  // @free
  exchange(values);
}

SCENARIO(freed_pool) {
  void* values = nullptr;
  cudaMallocAsync(&values, kBytes, nullptr);
  cudaFreeAsync(values, nullptr);  // @pool-free
  exchange(static_cast<float*>(values));
}

SCENARIO(freed_host) {
  auto* values = static_cast<float*>(std::malloc(400));
  const float* stale = opaque(values);
  std::free(values);  // @host-free
  exchange(stale, 100);
}

SCENARIO(overrun) {
  exchange(on_device(), kCount + 1);
}

SCENARIO(overrun_host) {
  const std::vector<float> values(kCount);  // @vector
  exchange(&values[kCount / 2], (kCount / 2) + 1);
}

SCENARIO(overrun_collective) {
  std::vector<float> all(kCount);
  MPI_Allgather(outgoing, kCount, MPI_FLOAT, all.data(), kCount, MPI_FLOAT, MPI_COMM_WORLD);  // @allgather
}

SCENARIO(in_use) {
  float* values = pinned();
  receive(values);
  cudaFreeHost(values);  // @early-free
}

SCENARIO(in_use_host) {
  auto* values = new float[kCount];
  receive(values);
  delete[] values;  // @early-delete
}

SCENARIO(overlap) {
  receive(incoming);
  MPI_Recv(incoming + kCount - 1, 8, MPI_FLOAT, peer, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // @overlap
}

SCENARIO(race) {
  float* values = pinned();
  launch(slow_fill, values);
  for (int step = 0; step < 3; ++step) exchange(values, 8);
  cudaDeviceSynchronize();
}

SCENARIO(race_on_device) {
  float* values = on_device();
  exchange(values, 8);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  launch(slow_fill, values, stream);
  exchange(values, 8);
  cudaDeviceSynchronize();
}

SCENARIO(race_then_crash) {
  float* values = pinned();
  launch(slow_fill, values);
  exchange(values, 8);
  MPI_Abort(MPI_COMM_WORLD, 3);
}

// The error is ignored, as it often is.
SCENARIO(stray_write) {
  float* values = on_device();
  if (rank == 1) launch(stray_stencil, values, nullptr, 4, 64);
  cudaDeviceSynchronize();
  MPI_Barrier(MPI_COMM_WORLD);
}

// Without MPI.
void stray_write_at_end() {
  launch(stray_at_end, on_device());
  const bool failed = cudaDeviceSynchronize() != cudaSuccess;
  std::exit(failed ? 3 : 0);
}

void overlap_gpu_work_with_messages() {
  float* halo = pinned();
  cudaStream_t stream = nullptr;
  cudaEvent_t packed = nullptr;
  cudaStreamCreate(&stream);
  cudaEventCreate(&packed);
  float* interior = on_device();
  launch(slow_fill, interior, stream);
  exchange(halo, 8);

  launch(slow_fill, halo, stream);
  cudaEventRecord(packed, stream);
  launch(slow_fill, interior, stream);
  cudaEventSynchronize(packed);
  exchange(halo, 8);

  launch(slow_fill, halo, stream);
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  exchange(halo, 8);
}

void receive_interleaved_columns() {
  MPI_Datatype column;
  MPI_Type_vector(8, 1, 2, MPI_FLOAT, &column);
  MPI_Type_commit(&column);
  std::vector<float> grid(64);
  MPI_Request requests[] = {receive(&grid[0], 1, column), receive(&grid[1], 1, column),
                            receive(&grid[16], 48)};
  MPI_Type_free(&column);
  for (const int count : {8, 8, 48}) send(count);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

// One datatype that spans two allocations, and all that lies between them.
void send_a_structure() {
  const std::vector<float> one(64);
  const std::vector<float> other(64);
  const int lengths[] = {64, 64};
  MPI_Aint addresses[2];
  MPI_Get_address(one.data(), &addresses[0]);
  MPI_Get_address(other.data(), &addresses[1]);
  MPI_Datatype both;
  MPI_Type_create_hindexed(2, lengths, addresses, MPI_FLOAT, &both);
  MPI_Type_commit(&both);
  MPI_Sendrecv(MPI_BOTTOM, 1, both, peer, 7, incoming, 128, MPI_FLOAT, peer, 7, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Type_free(&both);
}

void pass_buffers_that_are_never_used() {
  float* values = on_device();
  MPI_Sendrecv(values, 4 * kCount, MPI_FLOAT, MPI_PROC_NULL, 7, values, 4 * kCount, MPI_FLOAT, MPI_PROC_NULL,
               7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  cudaFree(values);
  exchange(values, 0);
  MPI_Gather(outgoing, 8, MPI_FLOAT, rank == 0 ? incoming : values, 8, MPI_FLOAT, 0, MPI_COMM_WORLD);
}

void free_once_requests_are_done() {
  auto* values = new float[kCount];
  MPI_Request request = receive(values);
  send();
  for (int done = 0; !done;) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
  delete[] values;
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  values = new float[kCount];
  request = receive(values, kCount, MPI_FLOAT, 99);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request persistent[2];
  for (MPI_Request& each : persistent) MPI_Recv_init(values, 8, MPI_FLOAT, peer, 7, MPI_COMM_WORLD, &each);
  for (int step = 0; step < 4; ++step) {
    MPI_Start(&persistent[step % 2]);
    send(8);
    MPI_Wait(&persistent[step % 2], MPI_STATUS_IGNORE);
  }
  delete[] values;
  for (MPI_Request& each : persistent) MPI_Request_free(&each);
}

void reuse_addresses() {
  for (int step = 1; step < 200; ++step) {
    std::vector<float> values(32 + (step * 37 % 500));
    values.resize(2 * values.size());
    exchange(values.data(), static_cast<int>(values.size()));
  }
  for (int step = 0; step < 3; ++step) {
    float* values = pinned();
    exchange(values);
    cudaFreeHost(values);
  }
  for (int step = 0; step < 10'000; ++step) {
    MPI_Request request = receive(&incoming[step], 1);
    send(1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

// As PETSc does, to learn whether its MPI takes device memory.
void probe_for_gpu_support() {
  static sigjmp_buf way_back;
  float* values = on_device();
  const auto before = std::signal(SIGSEGV, [](int) { siglongjmp(way_back, 1); });
  if (sigsetjmp(way_back, 1) == 0) MPI_Allreduce(values, values + 1, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_SELF);
  std::signal(SIGSEGV, before);
}

SCENARIO(correct) {
  overlap_gpu_work_with_messages();
  receive_interleaved_columns();
  send_a_structure();
  pass_buffers_that_are_never_used();
  free_once_requests_are_done();
  reuse_addresses();
  probe_for_gpu_support();
  if (rank == 0) std::puts("done");
}

int main(int argc, char** argv) {
  if (argc > 1 && argv[1] == std::string("stray_write_at_end")) stray_write_at_end();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  peer = rank ^ 1;
  run_scenario(argc, argv);
  MPI_Finalize();
}
