#pragma once

namespace inquest::agent {

// Call as early as possible: exit handlers run in reverse, and a later one may still call MPI_Finalize.
// Not signal-safe.
void watch_exits();

// From now on a request to the launcher to abort the job is recorded before it is sent. Not signal-safe.
void watch_abort_requests();

// Whether exit() has run the libraries' destructors, after which none of them may be called. Signal-safe.
bool libraries_are_gone();

}  // namespace inquest::agent
