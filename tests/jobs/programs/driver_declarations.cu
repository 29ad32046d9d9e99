// Compiles only if the agent's few declarations of the driver agree with the toolkit's.

#include <cuda.h>

#include "collector/agent/cuda/driver.h"

using namespace inquest::agent;

static_assert(kCudaNotReady == CUDA_ERROR_NOT_READY);
static_assert(kCudaNotInitialized == CUDA_ERROR_NOT_INITIALIZED);
static_assert(kCudaRelaxedCapture == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(kCudaStreamInLaunchConfig == offsetof(CUlaunchConfig, hStream));
static_assert(kCudaNonBlockingStream == CU_STREAM_NON_BLOCKING);
static_assert(kCudaMemoryHost == CU_MEMORYTYPE_HOST);
static_assert(kCudaPointerAttributes ==
              std::array<int, 5>{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE});

constexpr bool is_sticky(int code) {
  return std::ranges::count(kCudaStickyErrors, code) == 1;
}
static_assert(is_sticky(CUDA_ERROR_ILLEGAL_ADDRESS) && is_sticky(CUDA_ERROR_ASSERT) &&
              is_sticky(CUDA_ERROR_LAUNCH_FAILED) && is_sticky(CUDA_ERROR_MISALIGNED_ADDRESS) &&
              is_sticky(CUDA_ERROR_ECC_UNCORRECTABLE) && !is_sticky(CUDA_ERROR_OUT_OF_MEMORY));

// The arguments that the hooks read, by position.
[[maybe_unused]] constexpr CUresult (*kAlloc)(CUdeviceptr*, size_t) = cuMemAlloc;
[[maybe_unused]] constexpr CUresult (*kPitch)(CUdeviceptr*, size_t*, size_t, size_t,
                                              unsigned) = cuMemAllocPitch;
[[maybe_unused]] constexpr CUresult (*kPool)(CUdeviceptr*, size_t, CUmemoryPool,
                                             CUstream) = cuMemAllocFromPoolAsync;
[[maybe_unused]] constexpr CUresult (*kRegister)(void*, size_t, unsigned) = cuMemHostRegister;
[[maybe_unused]] constexpr CUresult (*kUnmap)(CUdeviceptr, size_t) = cuMemUnmap;
[[maybe_unused]] constexpr CUresult (*kLaunch)(const CUlaunchConfig*, CUfunction, void**,
                                               void**) = cuLaunchKernelEx;
[[maybe_unused]] constexpr CUresult (*kPlainLaunch)(CUfunction, unsigned, unsigned, unsigned, unsigned,
                                                    unsigned, unsigned, unsigned, CUstream, void**,
                                                    void**) = cuLaunchKernel;
[[maybe_unused]] constexpr CUresult (*kCopy)(CUdeviceptr, CUdeviceptr, size_t, CUstream) = cuMemcpyAsync;
[[maybe_unused]] constexpr CUresult (*kGraph)(CUgraphExec, CUstream) = cuGraphLaunch;
[[maybe_unused]] constexpr CUresult (*kParameter)(CUkernel, size_t, size_t*, size_t*) = cuKernelGetParamInfo;
