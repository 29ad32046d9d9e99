#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inquest {

using Hosts = std::vector<std::string>;

// Launchers and tools know a node with or without its domain. An address stays whole.
std::string short_name(std::string_view host);

// The names in a list such as Slurm's "gpu[01-03,07],fat1", each once and in order. It also reads Open MPI's
// "gpu[2:1-3]" and a launcher's "gpu01:4". Empty if the list is malformed or has over a million names.
Hosts expand_hosts(std::string_view list);

// The same list in Slurm's form, with the order kept.
std::string compress_hosts(const Hosts& hosts);

}  // namespace inquest
