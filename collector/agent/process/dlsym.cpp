// The CUDA runtime takes every driver function through one dlsym, so that is where the agent steps in.

#include <dlfcn.h>

#include "collector/agent/cuda/hooks.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

void* hooked_lookup(void* handle, const char* name) {
  void* real = next_dlsym()(handle, name);
  return real ? hook_lookup(name, real) : nullptr;
}

// A program that asks whether MPI or CUDA is loaded must not find the agent's wrapper instead.
void* lookup_past_agent(void* /*handle*/, const char* name) {
  void* volatile symbol = next_dlsym()(RTLD_NEXT, name);  // volatile: RTLD_NEXT forbids a tail call here
  return symbol;
}

bool only_agent_has(const char* name) {
  const std::string_view text(name);
  if (!text.starts_with("MPI_") && !text.starts_with("mpi_") && !text.starts_with("cu")) return false;
  return inside_agent(next_dlsym()(RTLD_DEFAULT, name)) && !symbol_anywhere(name);
}

}  // namespace

extern "C" [[gnu::used]] Dlsym inquest_choose_dlsym(void* handle, const char* name) {
  if (handle == RTLD_NEXT || !name) return next_dlsym();
  if (handle == RTLD_DEFAULT) return only_agent_has(name) ? lookup_past_agent : next_dlsym();
  return hooks_lookup_of(name) ? hooked_lookup : next_dlsym();
}

}  // namespace inquest::agent

// dlsym finds its caller's scope by the return address, so the wrapper has to leave by a jump.
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  endbr64
  push %rdi
  .cfi_adjust_cfa_offset 8
  push %rsi
  .cfi_adjust_cfa_offset 8
  push %rsi
  .cfi_adjust_cfa_offset 8
  call inquest_choose_dlsym
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rdi
  .cfi_adjust_cfa_offset -8
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
