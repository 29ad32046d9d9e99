// MPIs that cannot be installed, as thin layers that are preloaded over a real one. Each gives the vendor's
// version string and fails in the vendor's own frames; everything else goes to the real MPI.

#include <cstdint>
#include <cstring>
#include <string_view>

using Word = std::uintptr_t;

extern "C" {

int MPI_Get_library_version(char* text, int* length) {
  *length = static_cast<int>(std::string_view(VERSION).copy(text, sizeof VERSION));
  text[*length] = '\0';
  return 0;
}

#if defined(VENDOR_mvapich)

[[gnu::noinline]] void MPIR_Localcopy(const void* from, void* to, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

int MPI_Allreduce(const void* from, void* to, int count, Word, Word, Word) {
  MPIR_Localcopy(from, to, count * sizeof(float));
  return 0;
}

#elif defined(VENDOR_spectrum)

namespace {
const void* pending;
std::size_t pending_bytes;
}  // namespace

int PMPI_Send_init(const void*, int, Word, Word, Word, Word, Word);

int MPI_Send_init(const void* buffer, int count, Word type, Word peer, Word tag, Word communicator,
                  Word request) {
  pending = buffer;
  pending_bytes = count;
  return PMPI_Send_init(buffer, count, type, peer, tag, communicator, request);
}

[[gnu::noinline]] void PAMI_Send_immediate() {
  static char packet[1 << 20];
  std::memcpy(packet, pending, pending_bytes);
}

int MPI_Startall(int, Word) {
  PAMI_Send_immediate();
  return 0;
}

#elif defined(VENDOR_smcuda)

int PMPI_Issend(const void*, int, Word, Word, Word, Word, Word);

[[gnu::noinline]] void mca_btl_smcuda_sendi() {
  static int fragments[765];
  static int used;
  int* volatile fragment = used < 765 ? &fragments[used++] : nullptr;
  *fragment = 1;
}

// An empty synchronous send leaves a real request open, and does not touch the buffer.
int MPI_Isend(const void* buffer, int, Word type, Word peer, Word tag, Word communicator, Word request) {
  mca_btl_smcuda_sendi();
  return PMPI_Issend(buffer, 0, type, peer, tag, communicator, request);
}

#endif
}
