#pragma once

#include "analyzer/doctor/readings.h"

namespace inquest::doctor {

// Adds a row for each node, or for each set of its ranks that differs, and a problem for each way to fail.
void make_checks(std::span<const NodeCheck> checks, const Surroundings& around, const Catalogue& catalogue,
                 Examination& examination);

}  // namespace inquest::doctor
