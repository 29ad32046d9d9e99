// Times kernel launches and allocations on a real GPU, and prints a line for each: its name, then
// nanoseconds. Calls of the runtime give one median. With the agent loaded, the driver's calls are also timed
// through it and past it, in turns, and give the bare median and the quartiles of what was added.

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kTimeForEach = std::chrono::milliseconds(120);
constexpr int kLaunches = 200;
constexpr std::size_t kSmall = 4096;
constexpr std::size_t kLarge = 16 << 20;

__device__ unsigned long long kernels_run;
unsigned long long kernels_launched = 0;

__global__ void count() {
  ++kernels_run;
}

void check(int code, const char* what) {
  if (code == 0) return;
  std::fprintf(stderr, "gpu_overhead: %s failed (%d)\n", what, code);
  std::exit(1);
}

// The queue is drained outside the timing, so a launch never waits for room in it.
template <typename Work>
double time(int repeats, Work work) {
  const auto start = Clock::now();
  for (int repeat = 0; repeat < repeats; ++repeat) work();
  const std::chrono::duration<double, std::nano> taken = Clock::now() - start;
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  return taken.count() / repeats;
}

double quartile(std::vector<double>& values, int which) {
  std::sort(values.begin(), values.end());
  return values[values.size() * which / 4];
}

template <typename Work>
void measure(const char* name, int repeats, Work work) {
  time(repeats, work);
  std::vector<double> times;
  for (const auto end = Clock::now() + kTimeForEach; Clock::now() < end;)
    times.push_back(time(repeats, work));
  std::printf("%s\t%.1f\n", name, quartile(times, 2));
}

bool in_agent(void* function) {
  Dl_info place{};
  return dladdr(function, &place) != 0 && std::strstr(place.dli_fname, "libinquest") != nullptr;
}

struct Driver {
  explicit Driver(decltype(&dlsym) lookup) {
    const auto find = reinterpret_cast<decltype(&cuGetProcAddress)>(
        lookup(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2"));
    const auto take = [&](const char* name, auto& function) {
      check(find(name, reinterpret_cast<void**>(&function), 12000, 0, nullptr), name);
    };
    take("cuLaunchKernel", launch);
    take("cuMemAlloc", allocate);
    take("cuMemFree", free);
    take("cuMemAllocAsync", allocate_pooled);
    take("cuMemFreeAsync", free_pooled);
  }

  decltype(&cuLaunchKernel) launch;
  decltype(&cuMemAlloc) allocate;
  decltype(&cuMemFree) free;
  decltype(&cuMemAllocAsync) allocate_pooled;
  decltype(&cuMemFreeAsync) free_pooled;
};

void compare_drivers(const Driver& bare, const Driver& hooked) {
  const auto compare = [&](const char* name, int repeats, auto work) {
    std::vector<double> times;
    std::vector<double> added;
    for (const auto end = Clock::now() + 2 * kTimeForEach; Clock::now() < end;) {
      const bool bare_first = times.size() % 2 == 0;
      const double first = time(repeats, [&] { work(bare_first ? bare : hooked); });
      const double second = time(repeats, [&] { work(bare_first ? hooked : bare); });
      times.push_back(bare_first ? first : second);
      added.push_back(bare_first ? second - first : first - second);
    }
    std::printf("%s\t%.1f\t%.1f\t%.1f\t%.1f\n", name, quartile(times, 2), quartile(added, 1),
                quartile(added, 2), quartile(added, 3));
  };
  cudaFunction_t kernel = nullptr;
  check(cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void*>(count)), "cudaGetFuncBySymbol");
  compare("`cuLaunchKernel`", kLaunches, [&](const Driver& driver) {
    check(driver.launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr), "cuLaunchKernel");
    ++kernels_launched;
  });
  const auto allocate_and_free = [](std::size_t bytes) {
    return [bytes](const Driver& driver) {
      CUdeviceptr block = 0;
      check(driver.allocate(&block, bytes), "cuMemAlloc");
      check(driver.free(block), "cuMemFree");
    };
  };
  compare("`cuMemAlloc` and free, 16 MiB", 2, allocate_and_free(kLarge));
  compare("`cuMemAlloc` and free, 4 KiB", 50, allocate_and_free(kSmall));
  compare("`cuMemAllocAsync` and free, 4 KiB", 200, [](const Driver& driver) {
    CUdeviceptr block = 0;
    check(driver.allocate_pooled(&block, kSmall, nullptr), "cuMemAllocAsync");
    check(driver.free_pooled(block, nullptr), "cuMemFreeAsync");
  });
}

}  // namespace

int main() {
  // Without a live neighbour, each small block would map and unmap memory of its own.
  void* neighbour = nullptr;
  check(cudaMalloc(&neighbour, kSmall), "cudaMalloc");
  check(cudaMallocAsync(&neighbour, kSmall, nullptr), "cudaMallocAsync");

  measure("Kernel launch", kLaunches, [] {
    count<<<1, 1>>>();
    ++kernels_launched;
  });
  const auto allocate_and_free = [](std::size_t bytes) {
    return [bytes] {
      void* block = nullptr;
      check(cudaMalloc(&block, bytes), "cudaMalloc");
      check(cudaFree(block), "cudaFree");
    };
  };
  measure("`cudaMalloc` and free, 16 MiB", 2, allocate_and_free(kLarge));
  measure("`cudaMalloc` and free, 4 KiB", 50, allocate_and_free(kSmall));
  measure("`cudaMallocAsync` and free, 4 KiB", 200, [] {
    void* block = nullptr;
    check(cudaMallocAsync(&block, kSmall, nullptr), "cudaMallocAsync");
    check(cudaFreeAsync(block, nullptr), "cudaFreeAsync");
  });

  if (in_agent(reinterpret_cast<void*>(&dlsym))) {
    const Driver bare(reinterpret_cast<decltype(&dlsym)>(dlsym(dlopen("libc.so.6", RTLD_NOW), "dlsym")));
    const Driver hooked(&dlsym);
    check(in_agent(reinterpret_cast<void*>(bare.launch)), "going past the agent");
    check(!in_agent(reinterpret_cast<void*>(hooked.launch)), "going through the agent");
    compare_drivers(bare, hooked);
  }

  unsigned long long run = 0;
  check(cudaMemcpyFromSymbol(&run, kernels_run, sizeof run), "cudaMemcpyFromSymbol");
  check(run != kernels_launched, "running every kernel");
}
