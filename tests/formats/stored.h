#pragma once

#include <fmt/format.h>

#include "analyzer/diagnose/diagnosis.h"

namespace inquest {

// Files as releases wrote them. Never change one: a new format gets a new file beside it.
inline const std::string kStored = SOURCE_DIR "/tests/formats/stored/";

inline const Catalogue& own_catalogue() {
  static const Catalogue catalogue = Catalogue::load({SOURCE_DIR "/signatures"});
  return catalogue;
}

inline std::string verdict_of(const Diagnosis& diagnosis) {
  if (diagnosis.findings.empty()) return "none";
  const Finding& best = diagnosis.findings[0];
  return fmt::format("{} {} [{}]", best.signature->id, to_string(best.confidence),
                     fmt::join(diagnosis.ranks_of(best.processes), ","));
}

}  // namespace inquest
