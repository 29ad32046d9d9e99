#pragma once

#include <string>

#include "analyzer/doctor/examination.h"

namespace inquest::doctor {

// docs/doctor.md describes the keys.
std::string to_json(const Examination& examination);

}  // namespace inquest::doctor
