#include "collector/agent/death/languages.h"

#include <fcntl.h>
#include <unistd.h>

#include <exception>
#include <typeinfo>

#include "collector/agent/death/exits.h"
#include "collector/agent/death/handler.h"
#include "collector/agent/process/symbols.h"

// Null unless the program was linked with the C++ library.
extern "C" {
[[gnu::weak]] void** __cxa_get_globals() noexcept;
[[gnu::weak]] std::type_info* __cxa_current_exception_type() noexcept;
[[gnu::weak]] extern const char _ZTISt9exception[];
}
// GCC for POWER drops the attribute of that one.
asm(".weak _ZTISt9exception");

namespace inquest::agent {
namespace {

// The functions that Python's own faulthandler calls from its signal handler.
struct Python {
  void* dump_traceback;
  void* this_thread;
  void* is_initialized;
  void* default_thread;
  pid_t default_tid;
} python;

Line<2048> exception_text;

void describe_exception() {
  // The object follows its header, by the Itanium C++ ABI.
  constexpr std::size_t kHeaderBytes = 112;
  const std::type_info* type = __cxa_current_exception_type();
  if (!type) return;
  exception_text << type->name() << "\n";
  char* header = static_cast<char*>(*__cxa_get_globals());
  // One that came through an exception_ptr has a header that starts with the object's address.
  const bool dependent = *reinterpret_cast<const std::type_info* const*>(header) != type;
  void* object = dependent ? *reinterpret_cast<void**>(header) : header + kHeaderBytes;
  const auto* standard = reinterpret_cast<const std::type_info*>(_ZTISt9exception);
  if (standard && standard->__do_catch(type, &object, 1))
    exception_text << static_cast<std::exception*>(object)->what();
}

}  // namespace

void find_python() {
  python.this_thread = global_symbol("PyGILState_GetThisThreadState");
  if (!python.this_thread) return;
  python.is_initialized = global_symbol("Py_IsInitialized");
  python.dump_traceback = global_symbol("_Py_DumpTraceback");
  // Only the main thread's state is sure to last.
  if (thread_id() != getpid()) return;
  python.default_thread = call<void*>(python.this_thread);
  python.default_tid = thread_id();
}

PythonTrace python_trace() {
  static std::array<char, 32768> text;
  static std::array<int, 2> ends;
  static pid_t tid;
  if (!python.dump_traceback || libraries_are_gone() || call(python.is_initialized) == 0) return {};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return {};
  attempt([] {
    void* own = call<void*>(python.this_thread);
    tid = own ? thread_id() : python.default_tid;
    if (own || python.default_thread)
      call<void>(python.dump_traceback, ends[1], own ? own : python.default_thread);
  });
  const ssize_t size = read(ends[0], text.data(), text.size());
  for (const int end : ends) close(end);
  return {tid, {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))}};
}

std::string_view exception_in_flight() {
  exception_text.clear();
  if (__cxa_current_exception_type && __cxa_get_globals) attempt(describe_exception);
  return exception_text.view();
}

}  // namespace inquest::agent
