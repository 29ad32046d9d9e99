#include "collector/agent/cuda/driver.h"

#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

std::atomic<void*> get_attributes;
void* get_device;
void* get_context;
void* query_stream;
void* is_capturing;
void* exchange_capture_mode;

// The runtime launches either kind of handle, and each has its own functions.
struct HandleKind {
  void* get_name;
  void* get_parameter;
};
std::array<HandleKind, 2> handle_kinds;

const HandleKind* kind_of(Word function, const char*& name) {
  for (const HandleKind& kind : handle_kinds) {
    if (kind.get_name && call(kind.get_name, &name, function) == 0) return &kind;
  }
  return nullptr;
}

}  // namespace

void find_driver(const void* entry_point) {
  if (get_attributes) return;
  get_device = symbol_near(entry_point, "cuCtxGetDevice");
  get_context = symbol_near(entry_point, "cuCtxGetCurrent");
  query_stream = symbol_near(entry_point, "cuStreamQuery");
  is_capturing = symbol_near(entry_point, "cuStreamIsCapturing");
  exchange_capture_mode = symbol_near(entry_point, "cuThreadExchangeStreamCaptureMode");
  handle_kinds = {
      {{symbol_near(entry_point, "cuFuncGetName"), symbol_near(entry_point, "cuFuncGetParamInfo")},
       {symbol_near(entry_point, "cuKernelGetName"), symbol_near(entry_point, "cuKernelGetParamInfo")}}};
  get_attributes = symbol_near(entry_point, "cuPointerGetAttributes");
}

flight::PointerQuery ask_driver(Word address) {
  flight::PointerQuery query{.address = address, .device = -1};
  unsigned type = 0;
  unsigned is_managed = 0;
  std::array attributes = kCudaPointerAttributes;
  std::array<void*, attributes.size()> values = {&type, &is_managed, &query.device, &query.begin,
                                                 &query.bytes};
  if (!get_attributes ||
      call(get_attributes, attributes.size(), attributes.data(), values.data(), address) != 0)
    return query;
  using enum flight::Memory;
  query.memory = type == 0 ? host : is_managed != 0 ? managed : type == kCudaMemoryHost ? pinned : device;
  return query;
}

void answer_pointer_queries() {
  flight::Cuda& cuda = record->cuda;
  // A program that takes each driver function by dlsym passes no hook.
  if (!get_attributes) get_attributes = symbol_anywhere("cuPointerGetAttributes");
  for (std::size_t index = 0; index < cuda.query_count && index < cuda.queries.size(); ++index) {
    cuda.queries[index] = ask_driver(cuda.queries[index].address);
  }
}

int current_device() {
  int device = -1;
  return get_device && call(get_device, &device) == 0 ? device : -1;
}

Word current_context() {
  Word context = 0;
  return get_context && call(get_context, &context) == 0 ? context : 0;
}

// The stream and the byte are left to the context, because freeing would wait for all of its work.
bool still_works(Word context, std::int64_t timeout) {
  const auto ask = [](const char* name, auto... arguments) {
    void* function = symbol_near(get_context, name);
    return function && call(function, arguments...) == 0;
  };
  if (!query_stream || !ask("cuCtxPushCurrent_v2", context)) return false;
  Word stream = 0;
  Word byte = 0;
  int state = kCudaNotReady;
  if (ask("cuStreamCreate", &stream, kCudaNonBlockingStream) && ask("cuMemAlloc_v2", &byte, std::size_t{1}) &&
      ask("cuMemsetD8Async", byte, 0, std::size_t{1}, stream))
    wait_until(timeout, [&] { return (state = call(query_stream, stream)) != kCudaNotReady; });
  ask("cuCtxPopCurrent_v2", &context);
  return state == 0;
}

const char* kernel_name(Word function) {
  const char* name = nullptr;
  return kind_of(function, name) ? name : nullptr;
}

std::size_t parameter_sizes(Word function, std::span<std::uint16_t> sizes) {
  const char* name = nullptr;
  const HandleKind* kind = kind_of(function, name);
  for (std::size_t index = 0; kind && kind->get_parameter && index < sizes.size(); ++index) {
    std::size_t offset = 0;
    std::size_t size = 0;
    if (call(kind->get_parameter, function, index, &offset, &size) != 0) return index;
    sizes[index] = static_cast<std::uint16_t>(size);
  }
  return 0;
}

bool is_busy(Word stream) {
  // Which default stream zero is depends on how the program was compiled.
  if (stream == 0) return is_busy(kCudaLegacyStream) || is_busy(kCudaPerThreadStream);
  int mode = kCudaRelaxedCapture;
  if (!query_stream || !is_capturing || !exchange_capture_mode || call(exchange_capture_mode, &mode) != 0)
    return false;
  int capturing = 0;
  const bool busy = call(is_capturing, stream, &capturing) == 0 && capturing == 0 &&
                    call(query_stream, stream) == kCudaNotReady;
  call(exchange_capture_mode, &mode);
  return busy;
}

}  // namespace inquest::agent
