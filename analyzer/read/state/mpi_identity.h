#pragma once

#include <re2/re2.h>

#include <string>
#include <string_view>

#include "analyzer/case/facts.h"

namespace inquest::state {

struct VendorPattern {
  const char* vendor;  // a value of mpi.vendor
  LazyRE2 pattern;
};

// A fact's value as text; empty if it is unknown.
std::string text_of(const Facts& facts, std::string_view name);

// Fills in mpi.vendor and mpi.version from something that may describe another MPI than the one that ran,
// such as a path or a module. Returns false, and changes nothing, if another vendor is known.
bool hint_mpi(const std::string& vendor, const std::string& version, const Evidence& evidence, Facts& facts);

// The same from the name of a folder or a module, such as "openmpi/4.1.6". Returns false if it names no MPI.
bool hint_mpi_by_name(std::string_view name, const Evidence& evidence, Facts& facts);

}  // namespace inquest::state
