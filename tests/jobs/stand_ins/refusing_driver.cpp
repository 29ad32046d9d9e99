// A libcuda that does not start. By default it answers as the toolkit's stub does.

#include <cstdlib>

extern "C" {

int cuInit(unsigned /*flags*/) {
  const char* code = std::getenv("STAND_IN_CUINIT_RETURNS");
  return code ? static_cast<int>(std::strtol(code, nullptr, 10)) : 34;
}

int cuDriverGetVersion(int* /*version*/) {
  return cuInit(0);
}
}
