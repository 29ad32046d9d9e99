#pragma once

#include <filesystem>

namespace inquest {

inline std::filesystem::path own_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

// What holds bin/, lib/ and share/, wherever it has been moved.
inline std::filesystem::path installation_folder() {
  return own_program().parent_path().parent_path();
}

}  // namespace inquest
