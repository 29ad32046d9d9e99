#pragma once

#include <filesystem>

namespace inquest {

// The folder above the running program's own.
inline std::filesystem::path installation_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

// A task prolog gives inquest.conf to jobs, and leaves login shells as they are. This sets those of its
// variables that bear on reading cases, unless they are set already. Call it before there are threads.
void apply_site_settings();

}  // namespace inquest
