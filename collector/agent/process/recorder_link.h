#pragma once

#include <string_view>

namespace inquest::agent {

// Finds the recorder's program beside this library. Not signal-safe.
void locate_recorder();

// Hands the record to the node's recorder, starting one if need be, and waits for nothing. A failure is
// silent: dying tries again. Signal-safe.
void attach_to_recorder();

// The same for a dying process. It waits, with a bound, until the case is safe, and prints the one line that
// names the case or says why there is none. Signal-safe.
void await_recorder();

// That line, for a failure that came earlier. Signal-safe.
void say_not_recorded(std::string_view why);

}  // namespace inquest::agent
