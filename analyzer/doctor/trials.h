#pragma once

#include "analyzer/doctor/survey.h"

namespace inquest::doctor {

// For each failure, runs its findings' fixes until one works. Only those are run that change the launcher's
// options or variables, so nothing outlasts a trial.
void try_fixes(const Plan& plan, Prober& prober, const Catalogue& catalogue, Examination& examination);

}  // namespace inquest::doctor
