#pragma once

#include "collector/recorder/client.h"

namespace inquest::recorder {

// What the end of a process means for its job.
enum class Failure {
  none,
  perhaps,  // the job may yet succeed, so this is published only along with a sure failure
  process,  // it failed, but the ranks may go on and must not be disturbed
  job,      // the job is lost
};

// For a client that is dying or has ended.
Failure failure_of(const Client& client);

// Whether it died of its own fault, which is news even after an earlier failure.
bool crashed(const Client& client);

}  // namespace inquest::recorder
