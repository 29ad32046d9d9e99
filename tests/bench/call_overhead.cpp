// What a preloaded library adds to MPI calls. MPI_ names go through it and PMPI_ names do not, so both are
// timed in one process, in turns.
//   call_overhead ping-pong | requests OPEN THREADS | allocations DRIVER
// Each round prints the nanoseconds for one message, request or allocation: bare, then wrapped.

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace {

struct Api {
  decltype(&MPI_Send) send;
  decltype(&MPI_Recv) recv;
  decltype(&MPI_Irecv) irecv;
  decltype(&MPI_Waitall) waitall;
};

const Api kBare = {PMPI_Send, PMPI_Recv, PMPI_Irecv, PMPI_Waitall};
const Api kWrapped = {MPI_Send, MPI_Recv, MPI_Irecv, MPI_Waitall};

void check(bool right) {
  if (!right) PMPI_Abort(MPI_COMM_WORLD, 3);
}

int thread_count = 1;

// It spins, so that the threads are all running when a turn starts.
void await_other_threads() {
  static std::atomic<int> arrivals;
  const int all_here = (arrivals++ / thread_count + 1) * thread_count;
  while (arrivals < all_here) continue;
}

template <typename Work, typename Functions = Api>
void compare(int rounds, int items, bool prints, Work work, const Functions& past = kBare,
             const Functions& through = kWrapped) {
  const auto time = [&](const Functions& api) {
    await_other_threads();
    const auto start = std::chrono::steady_clock::now();
    work(api);
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / items;
  };
  time(through);
  std::vector<std::pair<double, double>> times(rounds);
  for (int round = 0; auto& [bare, wrapped] : times) {
    const bool bare_first = ++round % 2 == 0;
    (bare_first ? bare : wrapped) = time(bare_first ? past : through);
    (bare_first ? wrapped : bare) = time(bare_first ? through : past);
  }
  for (const auto& [bare, wrapped] : times) {
    if (prints) std::printf("round %.2f %.2f\n", bare, wrapped);
  }
}

void ping_pong() {
  constexpr int kTrips = 1000;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  compare(100, 2 * kTrips, rank == 0, [&](const Api& api) {
    double hops = 0;
    const auto send = [&] {
      ++hops;
      api.send(&hops, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    };
    for (int trip = 0; trip < kTrips; ++trip) {
      if (rank == 0) send();
      api.recv(&hops, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == 1) send();
    }
    check(hops == 2 * kTrips);
  });
}

// Every request is opened before the first one ends. The sends that end them are bare in both turns.
void requests(int open, MPI_Comm communicator, int thread) {
  cpu_set_t core{};
  CPU_SET(thread, &core);
  sched_setaffinity(0, sizeof core, &core);
  const int batches = std::max(1, 500 / open);
  std::vector<MPI_Request> handles(open);
  std::vector<int> received(open);
  compare(open > 10'000 ? 12 : 1000, batches * open, thread == 0, [&](const Api& api) {
    for (int batch = 0; batch < batches; ++batch) {
      received.back() = -1;
      for (int index = 0; index < open; ++index)
        api.irecv(&received[index], 1, MPI_INT, 0, 0, communicator, &handles[index]);
      for (int index = 0; index < open; ++index) PMPI_Send(&index, 1, MPI_INT, 0, 0, communicator);
      api.waitall(open, handles.data(), MPI_STATUSES_IGNORE);
      check(received.back() == open - 1);
    }
  });
}

// The agent hooks what cuGetProcAddress gives, and not what dlsym does.
void allocations(const char* library) {
  struct Driver {
    int (*allocate)(void**, std::size_t);
    int (*free)(void*);
  };
  constexpr int kPairs = 200;
  void* handle = dlopen(library, RTLD_NOW);
  const auto find = reinterpret_cast<int (*)(const char*, void*, int)>(dlsym(handle, "cuGetProcAddress_v2"));
  const Driver bare{reinterpret_cast<decltype(Driver::allocate)>(dlsym(handle, "cuMemAlloc")),
                    reinterpret_cast<decltype(Driver::free)>(dlsym(handle, "cuMemFree"))};
  Driver hooked{};
  find("cuMemAlloc", static_cast<void*>(&hooked.allocate), 12000);
  find("cuMemFree", static_cast<void*>(&hooked.free), 12000);
  check(reinterpret_cast<int (*)(unsigned)>(dlsym(handle, "cuInit"))(0) == 0 && hooked.free != bare.free);
  const auto work = [](const Driver& driver) {
    for (int pair = 0; pair < kPairs; ++pair) {
      // The stand-in never gives out room twice.
      void* block = nullptr;
      check(driver.allocate(&block, 0) == 0 && driver.free(block) == 0);
    }
  };
  compare(1000, kPairs, true, work, bare, hooked);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == "allocations") {
    allocations(argv[2]);
    return 0;
  }
  const bool is_ping_pong = argc == 2 && std::string_view(argv[1]) == "ping-pong";
  if (!is_ping_pong && argc != 4) return 2;
  const int count = is_ping_pong ? 1 : std::atoi(argv[3]);
  const int wanted = count > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, wanted, &provided);
  check(provided >= wanted);
  if (is_ping_pong) {
    ping_pong();
  } else {
    const int open = std::atoi(argv[2]) / count;
    std::vector<MPI_Comm> communicators(count);
    for (MPI_Comm& communicator : communicators) MPI_Comm_dup(MPI_COMM_SELF, &communicator);
    thread_count = count;
    std::vector<std::jthread> others;
    for (int thread = 1; thread < count; ++thread)
      others.emplace_back(requests, open, communicators[thread], thread);
    requests(open, communicators[0], 0);
  }
  MPI_Finalize();
}
