// Faults inside MPI, and notes when each step of its crash was reached.
//   crash FOLDER all|first|killed|none THREADS GPU_ALLOCATIONS
// `all` ranks fault, or the `first` while the others wait; `killed` gets SIGKILL as soon as its stack is
// saved. Each rank has its stamps in FOLDER/stamps-RANK, and its standard error in FOLDER/trace-RANK.

#include <cuda.h>
#include <cuda_runtime.h>
#include <fcntl.h>
#include <mpi.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <latch>
#include <string>
#include <thread>

namespace {

enum Step { kAllocating, kAllocated, kFault, kSaved, kDone, kSteps };

struct Stamp {
  std::int64_t wall;
  std::int64_t processor;  // with that of children
};

Stamp* stamps = nullptr;
bool dies_once_saved = false;

std::int64_t nanoseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (now.tv_sec * 1'000'000'000) + now.tv_nsec;
}

void stamp(Step step) {
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  stamps[step].processor = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  for (const timeval time : {children.ru_utime, children.ru_stime})
    stamps[step].processor += (time.tv_sec * 1'000'000'000) + (time.tv_usec * 1000);
  stamps[step].wall = nanoseconds(CLOCK_MONOTONIC);
}

thread_local volatile bool has_faulted = false;

void open_files(const std::string& folder, int rank) {
  const std::string number = std::to_string(rank);
  const int file = open((folder + "/stamps-" + number).c_str(), O_RDWR | O_CREAT, 0600);
  if (ftruncate(file, kSteps * sizeof(Stamp)) != 0) MPI_Abort(MPI_COMM_WORLD, 2);
  stamps = static_cast<Stamp*>(mmap(nullptr, kSteps * sizeof(Stamp), PROT_WRITE, MAP_SHARED, file, 0));
  dup2(open((folder + "/trace-" + number).c_str(), O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
}

void start_sleepers(int count) {
  static std::latch started(count);
  for (int thread = 0; thread < count; ++thread) {
    std::thread([] {
      started.count_down();
      for (;;) pause();
    }).detach();
  }
  started.wait();
}

// Returns the last of them.
void* allocate_on_gpu(std::size_t count) {
  constexpr std::size_t kBytes = 512;
  CUdeviceptr start = 0;
  cudaDeviceSynchronize();
  cuMemAddressReserve(&start, count * kBytes, 0, 0, 0);
  for (std::size_t index = 0; index < count; ++index)
    cuMemMap(start + (index * kBytes), kBytes, 0, 1, 0);  // @allocation
  return reinterpret_cast<void*>(start + ((count - 1) * kBytes));
}

[[gnu::always_inline]] inline double total_of(const void* values) {
  double totals[64];
  has_faulted = true;
  stamp(kFault);
  MPI_Allreduce(values, totals, 64, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);  // @fault
  return totals[0];
}

[[gnu::noinline]] double solve(const void* values, int depth) {
  const volatile double total = depth == 0 ? total_of(values) : solve(values, depth - 1);
  return total;
}

}  // namespace

// The agent turns to the recorder once its snapshot is whole, and the reply lets it die.
extern "C" int connect(int socket, const sockaddr* address, socklen_t size) {
  if (has_faulted && stamps[kSaved].wall == 0) stamp(kSaved);
  if (has_faulted && dies_once_saved) raise(SIGKILL);
  return static_cast<int>(syscall(SYS_connect, socket, address, size));
}

extern "C" ssize_t recv(int socket, void* buffer, std::size_t size, int flags) {
  if (has_faulted) stamp(kDone);
  return recvfrom(socket, buffer, size, flags, nullptr, nullptr);
}

// For a rival's handler.
extern "C" void note_trace_printed() {
  stamp(kDone);
}

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const std::string who = argv[2];
  dies_once_saved = who == "killed";
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  open_files(argv[1], rank);
  start_sleepers(std::stoi(argv[3]) - 1);
  const std::size_t allocations = std::stoul(argv[4]);
  stamp(kAllocating);
  const void* values = allocations > 0 ? allocate_on_gpu(allocations) : reinterpret_cast<void*>(4096);
  stamp(kAllocated);

  // A job has run for a while when it fails. The pause also lets the ranks fault together.
  std::int64_t moment = nanoseconds(CLOCK_MONOTONIC);
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(MPI_IN_PLACE, &moment, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  std::this_thread::sleep_for(std::chrono::nanoseconds(moment - nanoseconds(CLOCK_MONOTONIC)) +
                              std::chrono::milliseconds(100 + (10 * size)));
  if (who != "none" && (who != "first" || rank == 0)) solve(values, 12);  // @solve
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
