#include <algorithm>
#include <sstream>
#include <vector>

#include "collector/doctor/gpu.h"
#include "collector/doctor/node.h"
#include "collector/doctor/say.h"
#include "collector/doctor/transfers.h"

namespace inquest::probe {
namespace {

int run(int argc, char** argv) {
  const auto* named = argc >= 4 ? std::ranges::find(kModeNames, argv[2]) : kModeNames.end();
  if (named == kModeNames.end()) throw std::runtime_error("only `inquest doctor` starts this program");
  const auto mode = static_cast<Mode>(named - kModeNames.begin());
  std::vector<std::size_t> places;
  std::istringstream list(argv[3]);
  for (std::size_t place = 0; list >> place; list.ignore()) places.push_back(place);

  describe_node();
  // MVAPICH must be loaded ahead of the driver. The driver is checked even if there is no MPI.
  const std::optional<Mpi> mpi = load_mpi(argv[1]);
  const bool has_gpu =
      mode != Mode::no_gpu && std::count(argv + 4, argv + argc, host_name()) == 0 && start_gpu();
  if (!mpi) return 1;
  say(Key::starting, "");
  call_mpi("MPI_Init", &argc, &argv);
  const int wrong = make_transfers(*mpi, mode, has_gpu, places);
  call_mpi("MPI_Finalize");
  say(Key::done, wrong);
  return 0;
}

}  // namespace
}  // namespace inquest::probe

int main(int argc, char** argv) {
  try {
    return inquest::probe::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
