// Makes a real MPI take the stand-in driver's device memory, by staging doubles through the host, for the
// calls of doctor's probe. It obeys the switches of Open MPI and MPICH. STAND_IN_DEFECTS names faults to
// stage, of which switching HCOLL off cures those of MPI_Allreduce. A file named hang-once stages a hang that
// comes and goes.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string_view>
#include <vector>

using Word = std::uintptr_t;

extern "C" {
int PMPI_Isend(void*, int, Word, Word, Word, Word, void*);
int PMPI_Irecv(void*, int, Word, Word, Word, Word, void*);
int PMPI_Send_init(void*, int, Word, Word, Word, Word, void*);
int PMPI_Recv_init(void*, int, Word, Word, Word, Word, void*);
int PMPI_Start(void*);
int PMPI_Wait(void*, void*);
int PMPI_Bcast(void*, int, Word, int, Word);
int PMPI_Allreduce(void*, void*, int, Word, Word, Word);
int PMPI_Alltoall(void*, int, Word, void*, int, Word, Word);
int PMPI_Comm_size(Word, int*);
int PMPI_Comm_rank(Word, int*);
int cuMemcpy(void*, const void*, std::size_t);
}

namespace {

constexpr int kLarge = 1024;

std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

bool has_defect(std::string_view name) {
  const bool cured = name.starts_with("allreduce") && variable("OMPI_MCA_coll_hcoll_enable") == "0";
  return !cured && variable("STAND_IN_DEFECTS").find(name) != std::string_view::npos;
}

bool is_device(const void* address) {
  using Query = int (*)(unsigned, const int*, void**, const void*);
  const auto query = reinterpret_cast<Query>(dlsym(RTLD_DEFAULT, "cuPointerGetAttributes"));
  if (!query || (variable("OMPI_MCA_opal_cuda_support") != "1" && variable("MPIR_CVAR_ENABLE_GPU") != "1"))
    return false;
  constexpr int kMemoryType = 2;
  int type = 0;
  void* answer = &type;
  return query(1, &kMemoryType, &answer, address) == 0 && type == 2;
}

struct Staged {
  double* buffer = nullptr;
  std::vector<double> copy;  // empty for host memory

  Staged() = default;
  Staged(double* address, int count) : buffer(address), copy(is_device(address) ? count : 0) { fetch(); }

  double* data() { return copy.empty() ? buffer : copy.data(); }
  void fetch() {
    if (!copy.empty()) cuMemcpy(copy.data(), buffer, copy.size() * sizeof(double));
  }
  int deliver(int error) {
    if (!copy.empty()) cuMemcpy(buffer, copy.data(), copy.size() * sizeof(double));
    return error;
  }
};

// By the address of the request.
std::map<void*, Staged> sends;
std::map<void*, Staged> receives;

double* hold(std::map<void*, Staged>& side, double* buffer, int count, void* request) {
  sends.erase(request);
  receives.erase(request);
  return (side[request] = Staged(buffer, count)).data();
}

}  // namespace

extern "C" {

// The Open MPI underneath has no CUDA, and would refuse to start.
char* getenv(const char* name) noexcept {
  return name == std::string_view("OMPI_MCA_opal_cuda_support") ? nullptr : secure_getenv(name);
}

int MPI_Isend(double* buffer, int count, Word type, Word peer, Word tag, Word ranks, void* request) {
  return PMPI_Isend(hold(sends, buffer, count, request), count, type, peer, tag, ranks, request);
}

int MPI_Send_init(double* buffer, int count, Word type, Word peer, Word tag, Word ranks, void* request) {
  return PMPI_Send_init(hold(sends, buffer, count, request), count, type, peer, tag, ranks, request);
}

int MPI_Irecv(double* buffer, int count, Word type, Word peer, Word tag, Word ranks, void* request) {
  double* target = hold(receives, buffer, count + 1, request);
  if (target != buffer && has_defect("overrun")) target[count] = 0;
  return PMPI_Irecv(target, count, type, peer, tag, ranks, request);
}

int MPI_Recv_init(double* buffer, int count, Word type, Word peer, Word tag, Word ranks, void* request) {
  return PMPI_Recv_init(hold(receives, buffer, count, request), count, type, peer, tag, ranks, request);
}

int MPI_Start(void* request) {
  if (!has_defect("stale")) sends[request].fetch();
  return PMPI_Start(request);
}

int MPI_Wait(void* request, void* status) {
  return receives[request].deliver(PMPI_Wait(request, status));
}

int MPI_Bcast(double* buffer, int count, Word type, int root, Word ranks) {
  static int* volatile missing = nullptr;
  if (count > kLarge && has_defect("bcast-crashes")) return *missing;
  Staged staged(buffer, count);
  const int error = PMPI_Bcast(staged.data(), count, type, root, ranks);
  if (has_defect("shifted")) std::shift_left(staged.copy.begin(), staged.copy.end(), 2);
  return staged.deliver(error);
}

int MPI_Allreduce(double* from, double* to, int count, Word type, Word operation, Word ranks) {
  int rank = 0;
  PMPI_Comm_rank(ranks, &rank);
  const bool hangs =
      rank == 1 && count > kLarge && (has_defect("allreduce-hangs") || unlink("hang-once") == 0);
  if (hangs) sleep(600);
  Staged source(from, count);
  Staged target(to, count);
  const int error = PMPI_Allreduce(source.data(), target.data(), count, type, operation, ranks);
  // As MVAPICH2-GDR 2.3.2 did, for these two kinds of buffer only.
  if (source.copy.empty() && has_defect("allreduce-sums"))
    std::copy_n(from, target.copy.size(), target.copy.begin());
  return target.deliver(error);
}

int MPI_Alltoall(double* from, int count, Word type, double* to, int /*same count*/, Word /*same type*/,
                 Word ranks) {
  int size = 0;
  PMPI_Comm_size(ranks, &size);
  Staged source(from, count * size);
  Staged target(to, count * size);
  const int error = PMPI_Alltoall(source.data(), count, type, target.data(), count, type, ranks);
  if (!target.copy.empty() && has_defect("unwritten")) target.copy.pop_back();
  return target.deliver(error);
}
}
