#pragma once

#include "analyzer/case/case.h"
#include "analyzer/read/bundle/material.h"
#include "analyzer/report/redact/redactor.h"

namespace inquest {

// Rewrites every text of the material. `original` is what it read as, and tells hosts and functions apart.
void redact(Material& material, const Case& original, Redactor& redactor);

// For what was added to a case after it was read: the source files that the job's binaries name.
void redact_frames(Case& job, Redactor& redactor);

}  // namespace inquest
