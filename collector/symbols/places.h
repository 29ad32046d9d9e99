#pragma once

#include <fmt/format.h>

#include "collector/symbols/frame.h"

namespace inquest {

// "libmpi.so.40" for a module, "halo.cu" for a source file.
inline std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Whether a module is one of the two libraries that enter a job. Their frames are never shown.
inline bool is_agent_library(std::string_view path) {
  return file_name(path).starts_with("libinquest.so") || file_name(path).starts_with("libinquest-check.so");
}

// The shortest way to find a frame: "halo.cu:41", "exchange" or "halo+0x1431".
inline std::string place_of(const Frame& frame) {
  if (!frame.file.empty() && frame.line > 0) return fmt::format("{}:{}", file_name(frame.file), frame.line);
  if (!frame.function.empty()) return frame.function;
  if (frame.module.empty()) return "an unknown place";
  return frame.offset ? fmt::format("{}+{:#x}", file_name(frame.module), *frame.offset)
                      : std::string(file_name(frame.module));
}

}  // namespace inquest
