// The stand-in driver's devices and contexts, for programs that use the driver API by name. It has a GPU for
// each entry of CUDA_VISIBLE_DEVICES, or else one.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

int number_from(const char* variable, int otherwise) {
  const char* value = std::getenv(variable);
  return value ? static_cast<int>(std::strtol(value, nullptr, 10)) : otherwise;
}

}  // namespace

extern "C" {

int cuMemAlloc(char** pointer, std::size_t bytes);

int cuMemAlloc_v2(char** pointer, std::size_t bytes) {
  return cuMemAlloc(pointer, bytes);
}

int cuDriverGetVersion(int* version) {
  *version = number_from("STAND_IN_CUDA_VERSION", 99000);
  return 0;
}

int cuDeviceGetCount(int* count) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  *count = static_cast<int>(std::ranges::count(std::string_view(visible ? visible : ""), ',')) + 1;
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetUuid(char* uuid, int device) {
  std::memset(uuid, 0xa0 + device, 16);
  return 0;
}

int cuDeviceGetName(char* name, int room, int /*device*/) {
  std::snprintf(name, room, "%s",
                std::getenv("STAND_IN_MODEL") ? std::getenv("STAND_IN_MODEL") : "Stand-in GPU");
  return 0;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  constexpr int kUnavailable = 46;
  *context = static_cast<void*>(context);
  return device == number_from("STAND_IN_BUSY_GPU", -1) ? kUnavailable : 0;
}

int cuCtxSetCurrent(void* /*context*/) {
  return 0;
}
}
