#pragma once

#include <string_view>

namespace inquest::agent {

// Whether dlsym should answer this name with a wrapper: cuGetProcAddress, launches, and the functions that
// only report errors. The allocators are left alone, because UCX patches the code that it finds for them.
// Signal-safe.
bool hooks_lookup_of(std::string_view symbol);

// That wrapper. Not signal-safe.
void* hook_lookup(std::string_view symbol, void* real);

}  // namespace inquest::agent
