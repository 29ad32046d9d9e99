#pragma once

#include "collector/recorder/client.h"
#include "collector/store/rows.h"

namespace inquest::recorder {

// This node and its job, as seen from the first process that came.
store::Node node_row(const Client& first);

}  // namespace inquest::recorder
