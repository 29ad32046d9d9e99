#include "collector/doctor/say.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>

namespace inquest::probe {

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

void say_text(Key key, std::string_view value) {
  fmt::print("{} {} {} {} {}\n", kName, host_name(), getpid(), name_in(kKeyNames, key),
             value.substr(0, value.find('\n')));
  std::fflush(stdout);
}

}  // namespace inquest::probe
