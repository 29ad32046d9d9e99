#pragma once

#include <fstream>
#include <sstream>
#include <string>

namespace inquest {

// Empty if the file cannot be read.
inline std::string contents(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

}  // namespace inquest
