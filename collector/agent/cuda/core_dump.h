#pragma once

namespace inquest::agent {

// With INQUEST_GPU_DUMP, gives the driver a file in memory for its core dump. Call it before cuInit, when the
// record exists. Not signal-safe.
void prepare_core_dump();

}  // namespace inquest::agent
