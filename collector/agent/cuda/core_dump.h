#pragma once

namespace inquest::agent {

// With INQUEST_GPU_DUMP, gives the driver a file in memory for its core dump. Call it before cuInit, when the
// record exists. Not signal-safe.
void prepare_core_dump();

// After each launch. It does nothing without dumps. Not signal-safe.
void note_launch_for_core_dump();

// If a kernel ends right after its fault, the driver lets the wait for it succeed, and dumps and aborts a
// little later. A process or a context that ended meanwhile would take the error with it. So this holds the
// thread for half a second, or while a dump is under way for some seconds more. Not signal-safe.
void await_core_dump();

}  // namespace inquest::agent
