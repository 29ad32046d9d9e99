#include "collector/doctor/gpu.h"

#include <fmt/ranges.h>

#include <cstdlib>
#include <span>
#include <vector>

#include "collector/doctor/library.h"
#include "collector/doctor/say.h"

namespace inquest::probe {
namespace {

template <typename... Arguments>
bool succeeds(const char* name, Arguments... arguments) {
  const int result = call_named(name, arguments...);
  if (result != 0) say(Key::gpu_failure, fmt::format("{} {}", name, result));
  return result == 0;
}

// Some MPIs want the context before MPI_Init, when only the launcher knows the rank.
unsigned long local_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                           "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"}) {
    if (const char* value = std::getenv(name)) return std::strtoul(value, nullptr, 10);
  }
  return 0;
}

// The MPI's own, or else the one that a program would be linked with.
void describe_runtime() {
  void* runtime = nullptr;
  for (const char* name : {"libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0"}) {
    if (!runtime) runtime = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  }
  if (!runtime) runtime = dlopen("libcudart.so", RTLD_LAZY);
  if (!runtime) return;
  say(Key::libcudart, path_of(runtime));
  dlclose(runtime);
}

// With the start of the UUID that nvidia-smi -L shows. The second version tells MIG slices apart.
bool describe_gpu(int device, std::vector<std::string>& gpus) {
  std::array<unsigned char, 16> uuid{};
  std::array<char, 256> model{};
  if (!succeeds(find_symbol("cuDeviceGetUuid_v2") ? "cuDeviceGetUuid_v2" : "cuDeviceGetUuid", uuid.data(),
                device) ||
      !succeeds("cuDeviceGetName", model.data(), static_cast<int>(model.size()) - 1, device)) {
    return false;
  }
  gpus.push_back(fmt::format("{:02x} {}", fmt::join(std::span(uuid).first(4), ""), model.data()));
  return true;
}

}  // namespace

bool start_gpu() {
  void* driver = open_globally("libcuda.so.1");
  if (!driver) {
    say(Key::libcuda_failure, dlerror());
    return false;
  }
  describe_runtime();
  say(Key::libcuda, path_of(driver));
  if (int version = 0; call_named("cuDriverGetVersion", &version) == 0) say(Key::cuda_version, version);
  const int result = call_named("cuInit", 0U);
  say(Key::cuinit, result);
  int count = 0;
  if (result != 0 || !succeeds("cuDeviceGetCount", &count)) return false;

  std::vector<int> devices(count);
  std::vector<std::string> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (!succeeds("cuDeviceGet", &devices[ordinal], ordinal) || !describe_gpu(devices[ordinal], gpus))
      return false;
  }
  say(Key::gpus, fmt::format("{}", fmt::join(gpus, ";")));
  if (devices.empty()) return false;
  const std::size_t chosen = local_rank() % devices.size();
  void* context = nullptr;
  if (!succeeds("cuDevicePrimaryCtxRetain", &context, devices[chosen]) ||
      !succeeds("cuCtxSetCurrent", context))
    return false;
  say(Key::gpu, chosen);
  return true;
}

void* allocate_with_driver(Memory memory, std::size_t bytes) {
  void* address = nullptr;
  if (memory == Memory::pinned) return succeeds("cuMemHostAlloc", &address, bytes, 0U) ? address : nullptr;
  if (memory == Memory::device) return succeeds("cuMemAlloc_v2", &address, bytes) ? address : nullptr;
  // A virtual GPU may have no managed memory, and is none the worse for it.
  const int result = call_named("cuMemAllocManaged", &address, bytes, kAttachGlobal);
  if (result != 0 && result != kCudaNotSupported)
    say(Key::gpu_failure, fmt::format("cuMemAllocManaged {}", result));
  return result == 0 ? address : nullptr;
}

void copy_with_driver(void* to, const void* from, std::size_t bytes) {
  if (const int result = call_named("cuMemcpy", to, from, bytes); result != 0)
    throw std::runtime_error(fmt::format("cuMemcpy returned error {}", result));
  if (const int result = call_named("cuCtxSynchronize"); result != 0)
    throw std::runtime_error(fmt::format("cuCtxSynchronize returned error {}", result));
}

}  // namespace inquest::probe
