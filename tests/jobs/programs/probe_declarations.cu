// Compiles only if the probe's calls to the driver, which are made by name, agree with the toolkit's.

#include <cuda.h>

#include "collector/doctor/gpu.h"

static_assert(inquest::probe::kAttachGlobal == CU_MEM_ATTACH_GLOBAL);
static_assert(inquest::probe::kCudaNotSupported == CUDA_ERROR_NOT_SUPPORTED);
static_assert(sizeof(CUdevice) == sizeof(int) && sizeof(CUdeviceptr) == sizeof(void*) &&
              sizeof(CUuuid) == 16);

[[maybe_unused]] constexpr CUresult (*kVersion)(int*) = cuDriverGetVersion;
[[maybe_unused]] constexpr CUresult (*kCount)(int*) = cuDeviceGetCount;
[[maybe_unused]] constexpr CUresult (*kDevice)(CUdevice*, int) = cuDeviceGet;
[[maybe_unused]] constexpr CUresult (*kUuid)(CUuuid*, CUdevice) = cuDeviceGetUuid_v2;
[[maybe_unused]] constexpr CUresult (*kName)(char*, int, CUdevice) = cuDeviceGetName;
[[maybe_unused]] constexpr CUresult (*kRetain)(CUcontext*, CUdevice) = cuDevicePrimaryCtxRetain;
[[maybe_unused]] constexpr CUresult (*kCurrent)(CUcontext) = cuCtxSetCurrent;
[[maybe_unused]] constexpr CUresult (*kAlloc)(CUdeviceptr*, size_t) = cuMemAlloc_v2;
[[maybe_unused]] constexpr CUresult (*kPinned)(void**, size_t, unsigned) = cuMemHostAlloc;
[[maybe_unused]] constexpr CUresult (*kManaged)(CUdeviceptr*, size_t, unsigned) = cuMemAllocManaged;
[[maybe_unused]] constexpr CUresult (*kCopy)(CUdeviceptr, CUdeviceptr, size_t) = cuMemcpy;
[[maybe_unused]] constexpr CUresult (*kSynchronize)() = cuCtxSynchronize;
