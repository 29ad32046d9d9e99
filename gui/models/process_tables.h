#pragma once

#include "gui/models/table_model.h"

namespace inquest::gui {

// A row's key is the index of its frame.
Table frame_table(const Stack& stack);

// Buffers, calls, GPU allocations, kernels and CUDA errors. A buffer's row has its index as the key.
Table activity_table(const Process& process);

}  // namespace inquest::gui
