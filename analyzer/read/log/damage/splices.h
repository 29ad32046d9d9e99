#pragma once

#include <re2/re2.h>

#include <functional>

#include "analyzer/read/log/line.h"

namespace inquest::logs {

// Cuts a line wherever another writer's output starts in it, or a line break was lost, and passes on each
// piece with its labels read and removed. `starts` finds such places besides the labels of processes.
void split_splices(const Line& line, const RE2& starts, const std::function<void(Line)>& take);

}  // namespace inquest::logs
