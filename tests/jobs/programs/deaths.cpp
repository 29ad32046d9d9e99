// The ways in which a rank can die. Rank 1 does so while the others wait in a barrier.

#include <link.h>
#include <mpi.h>
#include <sys/mman.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>

#include "scenario.h"

namespace {

int rank = 0;

void crash() {
  *opaque<volatile int*>(nullptr) = 1;  // @crash
}

int recurse(int depth) {
  volatile char frame[256] = {};
  return depth == 0 ? (crash(), 0) : recurse(depth - 1) + frame[0];  // @recurse
}

[[gnu::always_inline]] inline void inlined_crash() {
  *opaque<int*>(nullptr) = 2;  // @inlined
}

}  // namespace

#define DEATH(name)              \
  void die_##name();             \
  SCENARIO(name) {               \
    if (rank == 1) die_##name(); \
  }                              \
  void die_##name()

DEATH(segv) {
  crash();
}

DEATH(inlined) {
  inlined_crash();  // @inliner
}

DEATH(bus) {
  const int empty = memfd_create("empty", 0);
  *static_cast<volatile char*>(mmap(nullptr, 4096, PROT_WRITE, MAP_SHARED, empty, 0)) = 1;  // @bus
}

DEATH(fpe) {
  rank = opaque(7) / opaque(0);  // @fpe
}

DEATH(ill) {
  __builtin_trap();  // @ill
}

DEATH(abrt) {
  std::abort();  // @abort
}

DEATH(on_thread) {
  std::thread(crash).join();
}

DEATH(deep) {
  recurse(400);
}

DEATH(large_frame) {
  volatile char array[4 << 20];
  array[0] = 0;
  recurse(array[0]);  // @large-frame
}

DEATH(overflow) {
  recurse(-1);
}

DEATH(thread_overflow) {
  std::thread(recurse, -1).join();
}

DEATH(c11_thread_overflow) {
  thrd_t thread;
  thrd_create(&thread, [](void*) { return recurse(-1); }, nullptr);
  thrd_join(thread, nullptr);
}

// Too large for the thread's cache, so that the C library notices it under the arena's lock.
DEATH(double_free) {
  void* block = std::malloc(4096);
  void* copy = opaque(block);
  opaque(std::malloc(4096));
  std::free(block);
  std::free(copy);  // @double-free
}

DEATH(loader_lock) {
  dl_iterate_phdr([](dl_phdr_info*, std::size_t, void*) { return crash(), 0; }, nullptr);
}

DEATH(many_threads) {
  static std::atomic<int> ready;
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (++ready; ready < 8;) std::this_thread::yield();
      crash();
    });
  }
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(all_ranks) {
  crash();
}

DEATH(in_handler) {
  struct sigaction action{};
  action.sa_handler = [](int) { crash(); };
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  raise(SIGUSR1);  // @raise
}

DEATH(in_crash_handler) {
  std::signal(SIGFPE, [](int) { crash(); });
  die_fpe();
}

DEATH(handler_exits) {
  std::signal(SIGSEGV, [](int) { _exit(9); });
  crash();
}

DEATH(handler_aborts_mpi) {
  std::signal(SIGSEGV,
              [](int) { MPI_Abort(MPI_COMM_WORLD, 59); });  // NOLINT(bugprone-signal-handler): as PETSc does
  crash();
}

DEATH(handler_raises_again) {
  std::signal(SIGSEGV, [](int signal) {
    std::signal(signal, SIG_DFL);
    raise(signal);
  });
  crash();
}

DEATH(handler_returns_to_abort) {
  std::signal(SIGABRT, [](int) {});
  die_abrt();
}

DEATH(handler_hangs) {
  std::signal(SIGSEGV, [](int) { pause(); });
  crash();
}

DEATH(null_call) {
  opaque<void (*)()>(nullptr)();  // @null-call
}

DEATH(exception) {
  throw std::out_of_range("cell 12 is off the grid");  // @throw
}

DEATH(mpi_abort) {
  MPI_Abort(MPI_COMM_WORLD, 7);  // @mpi-abort
}

SCENARIO(truncated) {
  int values[8] = {};
  if (rank == 0) MPI_Send(values, 8, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(values, 2, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // @truncated
}

DEATH(bad_rank) {
  MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);  // @bad-rank
}

DEATH(bad_handle) {
  MPI_Send(&rank, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD);  // @bad-handle
}

DEATH(exit_status) {
  std::exit(3);  // @exit
}

DEATH(no_finalize) {
  std::exit(0);  // @no-finalize
}

SCENARIO(killed) {
  MPI_Sendrecv_replace(&rank, 0, MPI_INT, rank, 0, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // @last-call
  if (rank != 1) return;
  usleep(300'000);
  raise(SIGKILL);
}

DEATH(terminated) {
  raise(SIGTERM);  // @terminated
}

// Stands in for the OOM killer.
DEATH(memory_leak) {
  for (int step = 0; step < 60; ++step, usleep(50'000)) std::memset(opaque(std::malloc(4 << 20)), 1, 4 << 20);
  raise(SIGKILL);
}

DEATH(request_leak) {
  for (int step = 0; step < 6000; ++step) {
    MPI_Request request;
    MPI_Irecv(nullptr, 0, MPI_INT, 0, 5, MPI_COMM_WORLD, &request);
    if (step % 100 == 0) usleep(50'000);
  }
  raise(SIGKILL);
}

DEATH(communicator_leak) {
  for (int step = 0; step < 600; ++step) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    if (step % 10 == 0) usleep(50'000);
  }
  raise(SIGKILL);
}

// In a communicator whose ranks are in the reverse order.
SCENARIO(deadlock) {
  MPI_Comm reversed;
  int own = 0;
  MPI_Comm_split(MPI_COMM_WORLD, rank < 2 ? 0 : 1, -rank, &reversed);
  MPI_Comm_rank(reversed, &own);
  if (rank < 2) MPI_Recv(&own, 1, MPI_INT, 1 - own, 3, reversed, MPI_STATUS_IGNORE);  // @deadlock
}

SCENARIO(deadlock_in_wait) {
  MPI_Request request;
  if (rank >= 2) return;
  MPI_Issend(&rank, 1, MPI_INT, 1 - rank, 3, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // @wait
}

DEATH(straggler) {
  while (opaque(true)) continue;  // @spin
}

DEATH(mismatch) {
  int value = 0;
  MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);  // @mismatch
}

SCENARIO(late_finalize) {
  if (rank == 1) sleep(1);
  MPI_Finalize();
  std::exit(0);
}

// For a few seconds only rank 1 gets anything done.
DEATH(busy) {
  for (int step = 0; step < 50; ++step, usleep(100'000)) MPI_Barrier(MPI_COMM_SELF);
}

// It lives until a file appears.
DEATH(slow) {
  std::puts("started");
  std::fflush(stdout);
  while (access("go", F_OK) != 0) usleep(10'000);
}

DEATH(slow_segv) {
  die_slow();
  crash();
}

DEATH(threads_in_mpi) {
  std::vector<std::thread> threads(4);
  for (int tag = 0; tag < 4; ++tag) {
    threads[tag] = std::thread([tag] {
      MPI_Request requests[2];
      int values[2] = {};
      for (int round = 0; round < 2000; ++round) {
        MPI_Irecv(&values[0], 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[0]);
        MPI_Issend(&values[1], 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
      }
      MPI_Irecv(nullptr, 0, MPI_INT, 1, 100 + tag, MPI_COMM_WORLD, &requests[0]);
    });
  }
  for (std::thread& thread : threads) thread.join();
  crash();
}

DEATH(wild_buffer) {
  MPI_Request request;
  MPI_Isend(reinterpret_cast<void*>(0x10000000000), 8, MPI_INT, 0, 7, MPI_COMM_WORLD, &request);  // @send
}

SCENARIO(one_sided) {
  void* base = nullptr;
  MPI_Win window;
  MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  MPI_Win_fence(0, window);
  if (rank == 1) MPI_Put(reinterpret_cast<void*>(0x10000000000), 8, MPI_INT, 0, 0, 8, MPI_INT, window);
  MPI_Win_fence(0, window);
}

#if MPI_VERSION >= 4
DEATH(large_count) {
  MPI_Send_c(reinterpret_cast<void*>(0x10000000000), 8, MPI_INT, 0, 0, MPI_COMM_WORLD);  // @large-count
}
#endif

int main(int argc, char** argv) {
  const std::string scenario = argc > 1 ? argv[1] : "";
  if (scenario == "before_init") crash();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, scenario == "threads_in_mpi" ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  run_scenario(argc, argv);
  MPI_Barrier(MPI_COMM_WORLD);  // @barrier
  MPI_Finalize();
}
