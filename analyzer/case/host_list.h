#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inquest {

using Hosts = std::vector<std::string>;

// The names in a list such as Slurm's "gpu[01-03,07],fat1", each once and in order. It also reads Open MPI's
// "gpu[2:1-3]" and a launcher's "gpu01:4". Empty if the list is malformed or has over a million names.
Hosts expand_hosts(std::string_view list);

// The same list in Slurm's form, with the order kept.
std::string compress_hosts(const Hosts& hosts);

}  // namespace inquest
