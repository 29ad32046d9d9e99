#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analyzer/case/case.h"
#include "analyzer/case/line_patterns.h"
#include "collector/store/rows.h"

namespace inquest {

struct Log {
  std::string name;
  std::string text;
};

// What a job left behind, before it is interpreted. This is what is redacted, and what a bundle carries.
struct Material {
  store::Record record;  // without nodes if there are only logs
  std::vector<Log> logs;
  std::vector<std::string> warnings;  // of files that could not be read
};

inline constexpr const char* kMergedRecord = "case.sqlite";

void read_material(const Material& material, const LinePatterns& wanted, Case& into);

// ompi_info prints half a megabyte, the same on every node. After the first copy only the lines that say how
// the library was built and set up are kept.
class RepeatedProbes {
 public:
  void shorten(store::Record& record);

 private:
  std::unordered_map<std::string, std::string> short_forms_;
};

}  // namespace inquest
