#pragma once

#include <stdexcept>
#include <string>

namespace inquest {

// An input that cannot be read. The message names the file and the cause.
class InputError : public std::runtime_error {
 public:
  InputError(const std::string& file, const std::string& cause) : std::runtime_error(file + ": " + cause) {}
};

}  // namespace inquest
