#include "collector/agent/check/gpu_support.h"

#include <link.h>

#include "collector/agent/mpi/objects.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

using Answer = flight::Mpi::Answer;

struct Support {
  bool messages_fail;
  bool all_else_fails;  // collective and one-sided calls may take other routes
};

bool is_loaded(std::string_view name) {
  const auto matches = [](dl_phdr_info* module, std::size_t, void* wanted) {
    return after(module->dlpi_name, *static_cast<std::string_view*>(wanted)).empty() ? 0 : 1;
  };
  return dl_iterate_phdr(matches, &name) != 0;
}

// UCX moves device memory by itself, also for an MPI that knows nothing of CUDA.
bool ucx_has_cuda() {
  return is_loaded("/libuct_cuda.");
}

// Open MPI's name for the layer that carries its messages.
std::string_view message_layer() {
  constexpr std::size_t kNameOffset = 84;  // of mca_component_name in mca_base_component_2_1_0_t
  const auto* component = static_cast<const char*>(abi.provider->find("mca_pml_base_selected_component"));
  return component ? component + kNameOffset : "";
}

Support open_mpi_support() {
  // Before 5.0 its answer tells only how it was built.
  const auto* switched_on = static_cast<const bool*>(abi.provider->find("opal_cuda_support"));
  const bool before_5 = !abi.provider->find("opal_accelerator");
  const bool switched_off = before_5 && switched_on && !*switched_on;
  if (record->mpi.cuda_support != Answer::no && !switched_off) return {};
  const bool fails = message_layer() == "ob1" || (message_layer() == "ucx" && !ucx_has_cuda());
  return {fails, fails && !ucx_has_cuda() && !is_loaded("/libhcoll.") && !is_loaded("/libucc_mc_cuda.")};
}

// MPICH's own answer follows its build and its switch. Those of the MPIs that derive from it do not.
Support mpich_support() {
  const bool fails = std::string_view(record->mpi.version.data()).starts_with("MPICH Version:") &&
                     record->mpi.cuda_support == Answer::no && !ucx_has_cuda();
  return {fails, fails};
}

// A collective among one rank is how PETSc tests its MPI, with a handler ready for the fault.
bool is_alone(Word communicator) {
  const MpiLock lock;
  const flight::Communicator* group = lock ? record->mpi.communicators.find(communicator) : nullptr;
  return !group || group->size == 1;
}

}  // namespace

bool cannot_take_device_memory(const flight::Call& call) {
  static constinit thread_local std::optional<Support> support;
  if (!support) support = abi.family == Abi::Family::open_mpi ? open_mpi_support() : mpich_support();
  const flight::Shape& shape = flight::shape_of(call.kind);
  if (shape.has('g')) return support->messages_fail;
  return support->all_else_fails && !(shape.collective() && is_alone(call.communicator));
}

}  // namespace inquest::agent
