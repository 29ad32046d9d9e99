#pragma once

#include <span>

#include "collector/symbols/frame.h"

namespace inquest::gpu_dump {

// The frames at an address of a module of GPU code, inlined ones first; empty if it is not in this module.
// Lines need nvcc's -lineinfo or -G.
Stack frames_in(std::span<char> image, std::uint64_t address);

}  // namespace inquest::gpu_dump
