#include "analyzer/read/state/mpi_identity.h"

#include <re2/re2.h>

#include <array>

namespace inquest::state {

std::string text_of(const Facts& facts, std::string_view name) {
  const Fact* fact = facts.find(name);
  return fact ? to_string(fact->value) : "";
}

bool hint_mpi(const std::string& vendor, const std::string& version, const Evidence& evidence, Facts& facts) {
  facts.set_if_unknown("mpi.vendor", vendor, evidence);
  if (text_of(facts, "mpi.vendor") != vendor) return false;
  if (!version.empty()) facts.set_if_unknown("mpi.version", version, evidence);
  return true;
}

bool hint_mpi_by_name(std::string_view name, const Evidence& evidence, Facts& facts) {
  // Those that are built from another MPI come before it, since they may keep its name too.
  static const std::array<VendorPattern, 6> vendors = {{
      {"spectrum", {R"((?i)spectrum[-_]?mpi(?:[-_/](10\.\d+(?:\.\d+)*))?|/smpi/)"}},
      {"cray", {R"((?:cray/pe/mpich|cray-mpich)(?:[-/](\d+\.\d+(?:\.\d+)*))?)"}},
      {"intel",
       {R"((?:/(?:oneapi|intel|linux)/mpi|\bimpi|intel-?(?:oneapi-)?mpi)(?:[-/](20\d\d(?:\.\d+)+)|/|$))"}},
      {"mvapich", {R"((?i)mvapich2?(?:[-/](?:gdr|plus|x))?(?:[-_/]([1-4]\.\d+(?:\.\d+)*))?)"}},
      {"openmpi", {R"((?i)(?:open-?mpi|\bompi)(?:[-_/]v?([1-6]\.\d+\.\d+))?)"}},
      {"mpich", {R"((?i)\bmpich(?:[-_/]([1-5]\.\d+(?:\.\d+)*))?)"}},
  }};
  for (const auto& [vendor, pattern] : vendors) {
    std::string version;
    if (!RE2::PartialMatch(name, *pattern, &version)) continue;
    hint_mpi(vendor, version, evidence, facts);
    return true;
  }
  return false;
}

}  // namespace inquest::state
