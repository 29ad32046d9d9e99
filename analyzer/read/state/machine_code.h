#pragma once

#include <cstdint>

#include "collector/symbols/elf_file.h"

namespace inquest {

// A pasted trace has no build IDs, so these two are all that can expose a binary of another build.

bool is_in_code(const ElfFile& file, std::uint64_t address);

// False only if the file holds the code, for x86-64, Arm or POWER, and no call ends at the address. Some
// printers subtract one from a return address, which is allowed for.
bool may_follow_call(const ElfFile& file, std::uint64_t address);

}  // namespace inquest
