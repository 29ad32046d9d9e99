#pragma once

#include "collector/agent/flight/flight_record.h"

namespace inquest::agent {

// Remembers the working directory, before the program can change it. Signal-safe.
void note_working_directory();

// Fills in the record's job and case folder from the environment. Signal-safe.
void identify_job(flight::FlightRecord& record);

}  // namespace inquest::agent
