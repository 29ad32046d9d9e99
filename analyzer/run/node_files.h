#pragma once

#include <filesystem>

namespace inquest {

// Other nodes' recorders may still be writing when the launcher returns. Returns when every rank is on
// record, when no file has come for two seconds, or after twenty.
void wait_for_node_files(const std::filesystem::path& folder);

}  // namespace inquest
