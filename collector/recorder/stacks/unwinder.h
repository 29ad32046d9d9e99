#pragma once

#include <vector>

#include "collector/recorder/stacks/modules.h"

namespace inquest::recorder {

struct CodeAddress {
  Word address = 0;
  bool is_return = true;  // otherwise the instruction itself, as in the frame that a signal interrupted
};

struct Unwound {
  std::vector<CodeAddress> frames;  // of a very deep stack, the innermost and the outermost
  bool whole = false;               // it reached the thread's first function
};

Unwound unwind(const AddressSpace& space, flight::ThreadState state);

// Whether the next instruction both moves the stack pointer and stores there, as POWER makes a large frame.
// If that faults, the stack pointer still has its old value.
bool grows_stack(const AddressSpace& space, const flight::Registers& registers);

}  // namespace inquest::recorder
