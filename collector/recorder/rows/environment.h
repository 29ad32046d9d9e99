#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inquest::recorder {

// Whether a variable's name suggests that its value is a credential.
bool is_secret(std::string_view name);

// Whether it bears on MPI, GPUs, loading or the scheduler, and is no secret.
bool is_recorded(std::string_view name);

// A command line without the values of variables and options that are named like secrets.
std::vector<std::string> without_secrets(std::vector<std::string> command);

}  // namespace inquest::recorder
