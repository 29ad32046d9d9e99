#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/read/bundle/material.h"
#include "analyzer/read/state/binaries.h"
#include "analyzer/report/redact/redactor.h"

namespace inquest {

// A job made fit to share. The diagnosis is of the redacted material alone, so no format can show more.
struct Report {
  Material material;
  Diagnosis diagnosis;
  Audience audience = Audience::everyone;
  std::vector<Replacement> replacements;  // with the originals: for the sender's eyes only

  // "Redacted for the public: 2 host names, 1 secret."
  [[nodiscard]] std::string redaction_note() const;
};

// One that takes the catalogue's prose for a dictionary of the field.
Redactor redactor_for(Audience audience, const Catalogue& catalogue);

// If the verdict or the fingerprint does not survive, a warning says what it was.
Report make_report(Material material, const Catalogue& catalogue, Audience audience,
                   const Binaries& binaries = {});

}  // namespace inquest
