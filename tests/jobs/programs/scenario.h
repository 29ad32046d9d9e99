#pragma once

#include <map>
#include <string>

// A test program is a set of scenarios, of which its first argument picks one. A comment such as `// @send`
// marks a line that a test expects to be named.
inline std::map<std::string, void (*)()>& scenarios() {
  static std::map<std::string, void (*)()> all;
  return all;
}

#define SCENARIO(name)                                            \
  void name();                                                    \
  const bool name##_listed = (scenarios()[#name] = (name), true); \
  void name()

inline void run_scenario(int argc, char** argv) {
  scenarios().at(argc > 1 ? argv[1] : "")();
}

// A value that the compiler cannot see through.
template <typename Value>
Value opaque(Value value) {
  volatile Value copy = value;
  return copy;
}
