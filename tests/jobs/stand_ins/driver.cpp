// A libcuda without a GPU. Like the real one it keeps device memory in a large range that the host may not
// touch, so MPI crashes on it for real. Kernels do not run: their names say what they would do.

#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <thread>

namespace {

constexpr std::size_t kDeviceBytes = std::size_t{1} << 32;
constexpr std::size_t kGranule = 2 << 20;
enum Error {
  kOk = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kInvalidDevice = 101,
  kNotReady = 600,
  kIllegalAddress = 700
};
enum class Kind { device, managed, pinned };

struct Block {
  std::size_t bytes;
  Kind kind;
};

char* device = nullptr;
char* contents = nullptr;  // of the device range
std::size_t used = 0;
std::map<char*, Block> blocks;
int sticky_error = kOk;
const char* running_kernel = "";
const void* const kLegacyStream = reinterpret_cast<void*>(1);
std::set<const void*> busy_streams;

char* map(std::size_t bytes, int protection) {
  return static_cast<char*>(
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

char* reserve(std::size_t bytes) {
  if (bytes > kDeviceBytes - used) return nullptr;
  char* start = device + used;
  used += (bytes + kGranule - 1) / kGranule * kGranule;
  return start;
}

int allocate(char** pointer, std::size_t bytes, Kind kind) {
  if (sticky_error != kOk) return sticky_error;
  *pointer = reserve(bytes);
  if (!*pointer) return kOutOfMemory;
  if (kind != Kind::device) mprotect(*pointer, bytes, PROT_READ | PROT_WRITE);
  blocks[*pointer] = {bytes, kind};
  return kOk;
}

const std::pair<char* const, Block>* block_at(const char* address) {
  auto after = blocks.upper_bound(const_cast<char*>(address));
  if (after == blocks.begin()) return nullptr;
  --after;
  return address < after->first + after->second.bytes ? &*after : nullptr;
}

char* reachable(char* address) {
  const auto* block = block_at(address);
  return block && block->second.kind == Kind::device ? contents + (address - device) : address;
}

bool names_a_gpu_twice() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream list(visible ? visible : "");
  std::set<std::string> seen;
  for (std::string gpu; std::getline(list, gpu, ',');) {
    if (!seen.insert(gpu).second) return true;
  }
  return false;
}

const char* name_of(const void* kernel) {
  Dl_info symbol{};
  return dladdr(kernel, &symbol) != 0 && symbol.dli_sname ? symbol.dli_sname : "";
}

// It writes a dump that was taken on an H200. Like the real driver, it then aborts or swallows the error.
bool dumps_core() {
  const char* file = std::getenv("CUDA_COREDUMP_FILE");
  const char* flags = std::getenv("CUDA_COREDUMP_GENERATION_FLAGS");
  if (!std::getenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") || !file) return false;
  std::ofstream(file) << std::ifstream(SAMPLE_DUMP).rdbuf();
  if (!flags || !std::strstr(flags, "skip_abort")) std::abort();
  return true;
}

}  // namespace

extern "C" {

int cuInit(unsigned /*flags*/) {
  // As a driver of 2014 did.
  static int* volatile missing = nullptr;
  if (std::getenv("STAND_IN_CRASHES_IN_CUINIT")) return missing[2];
  if (names_a_gpu_twice()) return kInvalidDevice;
  device = map(kDeviceBytes, PROT_NONE);
  contents = map(kDeviceBytes, PROT_READ | PROT_WRITE);
  return kOk;
}

int cuMemAlloc(char** pointer, std::size_t bytes) {
  return allocate(pointer, bytes, Kind::device);
}
int cuMemAllocAsync(char** pointer, std::size_t bytes) {
  return allocate(pointer, bytes, Kind::device);
}
int cuMemAllocManaged(char** pointer, std::size_t bytes) {
  return allocate(pointer, bytes, Kind::managed);
}
int cuMemHostAlloc(char** pointer, std::size_t bytes) {
  return allocate(pointer, bytes, Kind::pinned);
}

int cuMemFree(char* pointer) {
  if (!pointer) return kOk;
  if (!blocks.contains(pointer)) return kInvalidValue;
  mprotect(pointer, blocks[pointer].bytes, PROT_NONE);
  blocks.erase(pointer);
  return kOk;
}
int cuMemFreeAsync(char* pointer) {
  return cuMemFree(pointer);
}

int cuMemAddressReserve(CUdeviceptr* address, std::size_t bytes, std::size_t, CUdeviceptr,
                        unsigned long long) {
  *address = reinterpret_cast<CUdeviceptr>(reserve(bytes));
  return kOk;
}
int cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t, const CUmemAllocationProp*,
                unsigned long long) {
  *handle = 1;
  return kOk;
}
int cuMemMap(CUdeviceptr address, std::size_t bytes, std::size_t, CUmemGenericAllocationHandle,
             unsigned long long) {
  blocks[reinterpret_cast<char*>(address)] = {bytes, Kind::device};
  return kOk;
}
int cuMemSetAccess(CUdeviceptr, std::size_t, const CUmemAccessDesc*, std::size_t) {
  return kOk;
}

int cuMemcpy(char* to, char* from, std::size_t bytes) {
  if (sticky_error == kOk) std::memcpy(reachable(to), reachable(from), bytes);
  return sticky_error;
}

int cuLaunchKernel(const void* kernel, int, int, int, int, int, int, int, const void* stream) {
  if (std::strstr(name_of(kernel), "slow")) busy_streams.insert(stream ? stream : kLegacyStream);
  if (sticky_error == kOk && !std::strstr(running_kernel, "stray")) running_kernel = name_of(kernel);
  return sticky_error;
}

int cuCtxSynchronize() {
  while (std::strstr(running_kernel, "endless")) usleep(1000);
  if (std::strstr(running_kernel, "at_end") && std::getenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION")) {
    // As on a real GPU, the wait succeeds and the dump comes later.
    std::thread([] { usleep(50'000), dumps_core(); }).detach();
  } else if (std::strstr(running_kernel, "stray") && !dumps_core()) {
    sticky_error = kIllegalAddress;
  }
  busy_streams.clear();
  return sticky_error;
}

int cuCtxGetCurrent(const void** context) {
  *context = &device;
  return kOk;
}

int cuStreamSynchronize(const void* stream) {
  busy_streams.erase(stream ? stream : kLegacyStream);
  return sticky_error;
}
int cuStreamQuery(const void* stream) {
  return busy_streams.contains(stream) ? kNotReady : sticky_error;
}
int cuStreamIsCapturing(const void* /*stream*/, int* status) {
  *status = 0;
  return kOk;
}
int cuThreadExchangeStreamCaptureMode(int* /*mode*/) {
  return kOk;
}
int cuStreamCreate(const void** stream) {
  static std::list<char> streams;
  *stream = &streams.emplace_back();
  return kOk;
}
int cuStreamDestroy(const void* stream) {
  busy_streams.erase(stream);
  return kOk;
}
int cuEventSynchronize() {
  return sticky_error;
}

// Every kernel of the tests takes one pointer.
int cuFuncGetParamInfo(const void* /*kernel*/, std::size_t index, std::size_t* offset, std::size_t* size) {
  *offset = 0;
  *size = sizeof(void*);
  return index == 0 ? kOk : kInvalidValue;
}

int cuFuncGetName(const char** name, const void* kernel) {
  *name = name_of(kernel);
  return kOk;
}

int cuCtxGetDevice(int* ordinal) {
  *ordinal = 0;
  return kOk;
}

int cuPointerGetAttributes(unsigned count, const int* attributes, void** values, const char* address) {
  const auto* block = block_at(address);
  const Kind kind = block ? block->second.kind : Kind::device;
  for (unsigned index = 0; index < count; ++index) {
    void* value = values[index];
    if (attributes[index] == 2) *static_cast<int*>(value) = !block ? 0 : kind == Kind::pinned ? 1 : 2;
    if (attributes[index] == 8) *static_cast<int*>(value) = kind == Kind::managed ? 1 : 0;
    if (attributes[index] == 9) *static_cast<int*>(value) = 0;
    if (attributes[index] == 11 && block) *static_cast<char**>(value) = block->first;
    if (attributes[index] == 12 && block) *static_cast<std::size_t*>(value) = block->second.bytes;
  }
  return kOk;
}

int cuGetProcAddress_v2(const char* name, void** function) {
  // The agent exports some of these names, and only the driver's own will do.
  static const std::map<std::string, void*> functions = {
#define ENTRY(symbol) {#symbol, reinterpret_cast<void*>(symbol)}
      ENTRY(cuInit),
      ENTRY(cuMemAlloc),
      ENTRY(cuMemAllocAsync),
      ENTRY(cuMemAllocManaged),
      ENTRY(cuMemHostAlloc),
      ENTRY(cuMemFree),
      ENTRY(cuMemFreeAsync),
      ENTRY(cuMemcpy),
      ENTRY(cuLaunchKernel),
      ENTRY(cuCtxSynchronize),
      ENTRY(cuStreamCreate),
      ENTRY(cuStreamDestroy),
      ENTRY(cuStreamSynchronize),
      ENTRY(cuEventSynchronize)};
  *function = functions.at(name);
  return kOk;
}
}
