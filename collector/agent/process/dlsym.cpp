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
  .p2align 4
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
)"
#if defined(__x86_64__)
    R"(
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
)"
#elif defined(__aarch64__)
    // The hint is BTI C, and the jump goes through x16 because the target's own BTI C accepts that.
    R"(
  hint #34
  stp x29, x30, [sp, #-32]!
  .cfi_def_cfa_offset 32
  .cfi_offset x29, -32
  .cfi_offset x30, -24
  mov x29, sp
  stp x0, x1, [sp, #16]
  bl inquest_choose_dlsym
  mov x16, x0
  ldp x0, x1, [sp, #16]
  ldp x29, x30, [sp], #32
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  br x16
)"
#else
    // A function derives its TOC pointer from its own address in r12. The caller restores its own.
    R"(
  addis 2, 12, .TOC.-dlsym@ha
  addi 2, 2, .TOC.-dlsym@l
  .localentry dlsym, . - dlsym
  mflr 0
  std 0, 16(1)
  stdu 1, -48(1)
  .cfi_def_cfa_offset 48
  .cfi_offset 65, 16
  std 3, 32(1)
  std 4, 40(1)
  bl inquest_choose_dlsym
  nop
  mr 12, 3
  mtctr 12
  ld 3, 32(1)
  ld 4, 40(1)
  addi 1, 1, 48
  .cfi_def_cfa_offset 0
  ld 0, 16(1)
  mtlr 0
  .cfi_restore 65
  bctr
)"
#endif
    R"(
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
