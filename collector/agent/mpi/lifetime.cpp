#include "collector/agent/mpi/lifetime.h"

#include <pthread.h>

#include "collector/agent/death/exits.h"
#include "collector/agent/death/snapshot.h"
#include "collector/agent/death/watcher.h"
#include "collector/agent/mpi/objects.h"
#include "collector/agent/process/process.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

using flight::Mpi;

pthread_key_t log_key;

void describe_library() {
  Mpi& mpi = record->mpi;
  // Not the PMPI_ name: a vendor's layer over another MPI answers for itself here.
  void* get_version = abi.provider->find("MPI_Get_library_version");
  mpi.library = reinterpret_cast<Word>(get_version ? get_version : abi.library);
  if (int length = 0; get_version) call(get_version, mpi.version.data(), &length);
}

}  // namespace

constinit thread_local flight::CallLog* call_log = nullptr;
constinit thread_local std::uint32_t call_log_number = flight::kLoggedThreads;

void before_init(const Provider& provider) {
  if (!provider.library || abi.provider || !activate()) return;
  const KeptErrno kept;
  pthread_key_create(&log_key, [](void* log) {
    if (record) static_cast<flight::CallLog*>(log)->tid = 0;
    call_log = nullptr;
    call_log_number = flight::kLoggedThreads;
  });
  record->mpi.phase = Mpi::Phase::starting;
  choose_abi(provider);
  describe_library();
  watch_abort_requests();
}

void after_init() {
  Mpi& mpi = record->mpi;
  const KeptErrno kept;
  const auto ask = [](const char* name) {
    int answer = 0;
    if (void* function = abi.provider->find(name)) call(function, &answer);
    return answer;
  };
  if (mpi.phase != Mpi::Phase::starting || ask("PMPI_Initialized") == 0) return;
  abi.threaded = ask("PMPI_Query_thread") >= (abi.family == Abi::Family::standard ? 4096 : 3);
  mpi.started = wall_time();
  mpi.phase = Mpi::Phase::running;
  learn_predefined_objects();
  if (void* supports_cuda = abi.provider->find("MPIX_Query_cuda_support")) {
    mpi.cuda_support = call(supports_cuda) != 0 ? Mpi::Answer::yes : Mpi::Answer::no;
  }
  take_snapshot(Threads::none);
}

void after_finalize() {
  record->mpi.phase = Mpi::Phase::finalized;
  // It must not keep alive a process whose main thread leaves by pthread_exit.
  if (record->cuda.started == 0) stop_watcher();
}

flight::CallLog& claim_call_log() {
  const pid_t tid = thread_id();
  for (flight::CallLog& log : record->mpi.logs) {
    if (std::int32_t none = 0; !log.tid.compare_exchange_strong(none, tid)) continue;
    pthread_setspecific(log_key, &log);
    call_log_number = &log - record->mpi.logs.data();
    return *(call_log = &log);
  }
  // Threads past the limit share one that nobody reads. What they read back from it is only ever stored.
  static flight::CallLog unread;
  return *(call_log = &unread);
}

}  // namespace inquest::agent
