#include "collector/agent/cuda/driver.h"

#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

std::atomic<void*> get_attributes;
void* get_device;
void* get_function_name;
void* get_kernel_name;

}  // namespace

void find_driver(const void* entry_point) {
  if (get_attributes) return;
  get_device = symbol_near(entry_point, "cuCtxGetDevice");
  get_function_name = symbol_near(entry_point, "cuFuncGetName");
  get_kernel_name = symbol_near(entry_point, "cuKernelGetName");
  get_attributes = symbol_near(entry_point, "cuPointerGetAttributes");
}

void ask_driver(flight::PointerQuery& query) {
  unsigned type = 0;
  unsigned is_managed = 0;
  std::array attributes = kCudaPointerAttributes;
  std::array<void*, attributes.size()> values = {&type, &is_managed, &query.device, &query.begin,
                                                 &query.bytes};
  if (!get_attributes ||
      call(get_attributes, attributes.size(), attributes.data(), values.data(), query.address) != 0)
    return;
  using enum flight::Memory;
  query.memory = type == 0 ? host : is_managed != 0 ? managed : type == kCudaMemoryHost ? pinned : device;
}

void answer_pointer_queries() {
  flight::Cuda& cuda = record->cuda;
  // A program that takes each driver function by dlsym passes no hook.
  if (!get_attributes) get_attributes = symbol_anywhere("cuPointerGetAttributes");
  for (std::size_t index = 0; index < cuda.query_count && index < cuda.queries.size(); ++index) {
    ask_driver(cuda.queries[index]);
  }
}

int current_device() {
  int device = -1;
  return get_device && call(get_device, &device) == 0 ? device : -1;
}

// The runtime launches either kind of handle.
const char* kernel_name(Word function) {
  const char* name = nullptr;
  for (void* getter : {get_function_name, get_kernel_name}) {
    if (getter && call(getter, &name, function) == 0) return name;
  }
  return nullptr;
}

}  // namespace inquest::agent
