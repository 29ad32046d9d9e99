// Reaches the driver as the real, statically linked runtime does: one dlsym, then cuGetProcAddress.

#include <cuda_runtime.h>
#include <dlfcn.h>

namespace {

using Finder = int (*)(const char*, void**, int, unsigned long long, void*);

template <typename... Arguments>
cudaError_t driver(const char* name, Arguments... arguments) {
  static const auto find =
      reinterpret_cast<Finder>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2"));
  void* function = nullptr;
  find(name, &function, 13000, 0, nullptr);
  return static_cast<cudaError_t>(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...));
}

template <typename... Arguments>
cudaError_t started(const char* name, Arguments... arguments) {
  static const cudaError_t error = driver("cuInit", 0);
  return error != cudaSuccess ? error : driver(name, arguments...);
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return started("cuMemAlloc", pointer, bytes);
}
cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return started("cuMemAllocAsync", pointer, bytes, stream);
}
cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes) {
  return started("cuMemAllocManaged", pointer, bytes, 1);
}
cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return started("cuMemHostAlloc", pointer, bytes, 0);
}
cudaError_t cudaFree(void* pointer) {
  return started("cuMemFree", pointer);
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return started("cuMemFreeAsync", pointer, stream);
}
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/) {
  return started("cuMemcpy", to, from, bytes);
}
cudaError_t cudaDeviceSynchronize() {
  return started("cuCtxSynchronize");
}
cudaError_t cudaLaunchKernel(const void* kernel, int /*blocks*/, int /*threads*/, void** arguments,
                             std::size_t /*shared*/, cudaStream_t stream) {
  return started("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
}
cudaError_t cudaFreeHost(void* pointer) {
  return cudaFree(pointer);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return started("cuStreamCreate", stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return started("cuStreamDestroy", stream);
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return started("cuStreamSynchronize", stream);
}
cudaError_t cudaEventCreate(cudaEvent_t* /*event*/) {
  return cudaSuccess;
}
cudaError_t cudaEventRecord(cudaEvent_t /*event*/, cudaStream_t /*stream*/) {
  return cudaSuccess;
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return started("cuEventSynchronize", event);
}
