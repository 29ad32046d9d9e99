#include "analyzer/read/bundle/material.h"

#include <re2/re2.h>

#include <sstream>

#include "analyzer/read/log/read_log.h"
#include "analyzer/read/record/read_record.h"

namespace inquest {
namespace {

std::string short_form(const std::string& ompi_info) {
  static const RE2 needed(R"(^(package|ident|ompi:version|path:prefix|config:cli|options:mpi_ext))"
                          R"(|^mca:\w+:\w*(cuda|ucx)\w*:version:"?component)"
                          R"(|:param:(\w*cuda_support|btl|pml|accelerator):(value|source):)");
  std::string kept;
  std::istringstream lines(ompi_info);
  for (std::string line; std::getline(lines, line);) {
    if (RE2::PartialMatch(line, needed)) kept += line + '\n';
  }
  return kept;
}

}  // namespace

void read_material(const Material& material, const LinePatterns& wanted, Case& into) {
  into.warnings.insert(into.warnings.end(), material.warnings.begin(), material.warnings.end());
  if (!material.record.nodes.empty()) add_record(material.record, kMergedRecord, into);
  for (const Log& log : material.logs) read_log_text(log.text, log.name, wanted, into);
}

void RepeatedProbes::shorten(store::Record& record) {
  for (store::Probe& probe : record.probes) {
    if (probe.name != "ompi_info" || probe.outcome != "ok") continue;
    const auto [known, first] = short_forms_.try_emplace(probe.output);
    if (first) {
      known->second = short_form(probe.output);
    } else {
      std::string(known->second).swap(probe.output);
    }
  }
}

}  // namespace inquest
