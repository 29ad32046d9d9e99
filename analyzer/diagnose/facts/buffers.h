#pragma once

#include "analyzer/case/case.h"

namespace inquest {

// The call, and where its buffer lives.
Evidence evidence_of(const Buffer& buffer, const Process& owner, bool name_owner);

// Makes it the buffer that the process's failure is about, unless there is one already.
void implicate(const Buffer& buffer, const Process& owner, bool touched, Process& process);

}  // namespace inquest
