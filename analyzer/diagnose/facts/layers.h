#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collector/symbols/places.h"

namespace inquest {

// Whose code a frame is. `runtime` is the C and C++ libraries, which fail only on someone else's behalf.
enum class Layer { application, mpi, cuda, nccl, runtime, unknown };

std::string_view to_string(Layer layer);
Layer layer_of(const Frame& frame);

// That of each frame. A library that only MPI calls, such as a preloaded profiler or a network driver, counts
// as part of MPI. One that also calls MPI is the application's, with a callback.
std::vector<Layer> layers_of(const Stack& stack);

// The innermost frame outside the run-time libraries, as an index.
std::optional<std::size_t> top_of(const Stack& stack);

// The innermost frame that is the application's own; null if there is none.
const Frame* application_frame(const Stack& stack);

// Where the author of the program called into MPI or CUDA: past the libraries, and past system headers and
// installed packages if there is anything beyond them. With no frame of the application, the outermost of the
// libraries. Null if the stack is.
const Frame* caller_frame(const SharedStack& stack);

}  // namespace inquest
