#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>

#include "tests/fuzz/targets.h"

namespace inquest::fuzz {

std::string as_file(std::string_view bytes) {
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string sample(const std::string& name) {
  return std::getenv("FUZZ_SAMPLES") + ('/' + name);
}

}  // namespace inquest::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace fuzz = inquest::fuzz;
  static const auto target = std::map<std::string, void (*)(std::string_view)>{
      {"log", fuzz::log},
      {"probe", fuzz::probe},
      {"signature", fuzz::signature},
      {"case_file", fuzz::case_file},
      {"case_rows", fuzz::case_rows},
      {"bundle", fuzz::bundle},
      {"flight_record", fuzz::flight_record},
      {"gpu_dump",
       fuzz::gpu_dump}}.at(std::getenv("FUZZ_TARGET"));
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
