#pragma once

#include <string_view>

namespace inquest::recorder {

// Whether a variable's name suggests that its value is a credential.
bool is_secret(std::string_view name);

// Whether it bears on MPI, GPUs, loading or the scheduler, and is no secret.
bool is_recorded(std::string_view name);

}  // namespace inquest::recorder
