#pragma once

#include <string>
#include <vector>

#include "analyzer/case/case.h"

namespace inquest {

// Where the job's executables and libraries are found on this machine.
struct Binaries {
  std::vector<std::string> files;  // each stands for the module with its name or its build ID
  std::string sysroot;             // a copy of the job's file system; may be empty
};

// Gives functions and lines to the frames that have only a module and an offset. A binary that is evidently
// not the one that ran is left out, with the reason in Case::warnings. Throws InputError if one of the files
// or the sysroot cannot be read.
void name_frames(const Binaries& binaries, Case& job);

}  // namespace inquest
