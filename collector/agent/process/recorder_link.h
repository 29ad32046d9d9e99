#pragma once

#include <string_view>

namespace inquest::agent {

// Finds the recorder's program beside this library. Not signal-safe.
void locate_recorder();

// Hands the record to the node's recorder, starting one if need be, and waits for nothing. A failure is
// silent: dying tries again. Signal-safe.
void attach_to_recorder();

// The same for a dying process. It waits, with a bound, until the case is safe, and prints the recorder's one
// line. If there was no answer it returns why, else null. Signal-safe.
const char* await_recorder();

// Has the recorder word the newest race, since only it can name a line, and prints that.
void await_warning();

// The line for such a failure. Signal-safe; call it with signals blocked.
void say_not_recorded(std::string_view why);

}  // namespace inquest::agent
