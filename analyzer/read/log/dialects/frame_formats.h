#pragma once

#include <optional>
#include <string_view>

#include "analyzer/read/log/stacks.h"

namespace inquest::logs {

// What glibc's backtrace_symbols prints, such as "./app(main+0x1c) [0x4007ae]", perhaps cut off; or macOS's.
std::optional<FrameText> symbols_frame(std::string_view text);

// A frame of gdb after its "#3 ", or of the many that imitate it: DDT, gfortran, the sanitizers, eu-stack,
// OpenFOAM, deal.II and backward-cpp.
std::optional<FrameText> debugger_frame(std::string_view text);

}  // namespace inquest::logs
