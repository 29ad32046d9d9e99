#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collector/symbols/frame.h"

namespace inquest {

// Whose code a frame is. `runtime` is the C and C++ libraries, which fail only on someone else's behalf.
enum class Layer { application, mpi, cuda, nccl, runtime, unknown };

std::string_view to_string(Layer layer);
Layer layer_of(const Frame& frame);

// The innermost frame outside the run-time libraries, as an index.
std::optional<std::size_t> top_of(const Stack& stack);

// The innermost frame that is the application's own; null if there is none.
const Frame* application_frame(const Stack& stack);

// Where the author of the program called into MPI or CUDA: past the libraries, and past system headers and
// installed packages if there is anything beyond them. Null if the stack is.
const Frame* caller_frame(const SharedStack& stack);

// "libmpi.so.40" for a module, "halo.cu" for a source file.
std::string_view file_name(std::string_view path);

// The shortest way to find a frame: "halo.cu:41", "exchange" or "halo+0x1431".
std::string place_of(const Frame& frame);

}  // namespace inquest
