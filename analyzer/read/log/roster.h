#pragma once

#include "analyzer/case/case.h"
#include "analyzer/read/log/messages.h"
#include "analyzer/read/log/reports.h"

namespace inquest::logs {

// Works out which reports and messages are about the same process, and whether the case has that process
// already, and adds them to it. What a record says is never changed. Empties both lists.
void enrol(Reports& reports, std::deque<WrittenMessage>& messages, Case& into);

}  // namespace inquest::logs
