// Every way to die, under every MPI and in every language. Rank 1 of 3 is guilty unless a row says otherwise.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/jobs/job.h"

namespace inquest::jobs {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Beside C++, which has them all.
enum Language : unsigned { kFortran = 1, kPython = 2 };

struct Death {
  std::string scenario;
  std::string verdict;
  std::string state;
  int signal;
  std::string marker;      // a line that must be on the guilty stack
  std::string words = {};  // that the printed verdict must have
  unsigned languages = 0;
  std::vector<int> guilty = {1};
};

const std::vector<Death> kDeaths = {
    {"segv", "null-pointer", "crashed", SIGSEGV, "crash", "", kFortran | kPython},
    {"inlined", "null-pointer", "crashed", SIGSEGV, "inliner"},
    {"bus", "bus-error", "crashed", SIGBUS, "bus"},
    {"fpe", "floating-point-exception", "crashed", SIGFPE, "fpe"},
    {"ill", "illegal-instruction", "crashed", SIGILL, "ill"},
    {"abrt", "aborted", "aborted", SIGABRT, "abort"},
    {"on_thread", "null-pointer", "crashed", SIGSEGV, "crash"},
    {"large_frame", "null-pointer", "crashed", SIGSEGV, "large-frame"},
    {"overflow", "stack-overflow", "crashed", SIGSEGV, "recurse", "ran out of stack"},
    {"thread_overflow", "stack-overflow", "crashed", SIGSEGV, "recurse"},
    {"c11_thread_overflow", "stack-overflow", "crashed", SIGSEGV, "recurse"},
    {"double_free", "heap-corrupted", "aborted", SIGABRT, "double-free"},
    {"loader_lock", "null-pointer", "crashed", SIGSEGV, "crash"},
    {"many_threads", "null-pointer", "crashed", SIGSEGV, "crash"},
    {"all_ranks", "null-pointer", "crashed", SIGSEGV, "crash", "Ranks 0-2 of 3 crashed", 0, {0, 1, 2}},
    {"in_handler", "null-pointer", "crashed", SIGSEGV, "raise"},
    {"in_crash_handler", "floating-point-exception", "crashed", SIGFPE, "fpe"},
    {"handler_exits", "null-pointer", "crashed", SIGSEGV, "crash"},
    {"handler_aborts_mpi", "null-pointer", "crashed", SIGSEGV, "crash"},
    {"handler_raises_again", "null-pointer", "crashed", SIGSEGV, "crash", "wrote to 0x0"},
    {"handler_returns_to_abort", "aborted", "aborted", SIGABRT, "abort"},
    {"handler_hangs", "null-pointer", "crashed", SIGSEGV, "crash", "its crash handler then hung"},
    {"null_call", "call-through-bad-pointer", "crashed", SIGSEGV, "null-call", "jumped to 0x0"},
    {"exception", "cxx-logic-error", "aborted", SIGABRT, "throw", "cell 12 is off the grid"},
    {"wild_buffer", "buffer-unmapped", "crashed", SIGSEGV, "send", "to rank 0, tag 7", kFortran | kPython},
    {"one_sided", "buffer-unmapped", "crashed", SIGSEGV, "", "MPI_Put(0x10000000000, 8 x MPI_INT)"},
    {"large_count", "buffer-unmapped", "crashed", SIGSEGV, "large-count",
     "MPI_Send(0x10000000000, 8 x MPI_INT"},
    {"threads_in_mpi", "null-pointer", "crashed", SIGSEGV, "crash"},
    {"mpi_abort", "mpi-abort-called", "aborted", 0, "mpi-abort", "with code 7", kFortran | kPython},
    {"truncated", "message-truncated", "aborted", 0, "truncated"},
    {"bad_rank", "invalid-rank", "aborted", 0, "bad-rank", "", kFortran},
    {"bad_handle", "invalid-datatype", "aborted", 0, "bad-handle"},
    {"exit_status", "exited-with-error", "exited", 0, "exit", "exited with status 3", kFortran},
    {"no_finalize", "finalize-missing", "exited", 0, "no-finalize", "without calling MPI_Finalize"},
    {"terminated", "terminated", "killed", SIGTERM, "terminated"},
    {"killed", "killed", "killed", SIGKILL, "last-call"},
    {"memory_leak", "host-memory-leak", "killed", SIGKILL, "", "grew steadily"},
    {"request_leak", "request-leak", "killed", SIGKILL, "", "grew steadily"},
    {"communicator_leak", "communicator-leak", "killed", SIGKILL, "", "grew steadily"},
    {"deadlock",
     "ranks-wait-in-a-cycle",
     "waiting",
     0,
     "deadlock",
     "rank 1 waits for rank 0 in MPI_Recv",
     0,
     {0, 1}},
    {"deadlock_in_wait",
     "ranks-wait-in-a-cycle",
     "waiting",
     0,
     "wait",
     "rank 0 waits for rank 1 in MPI_Issend",
     0,
     {0, 1}},
    {"straggler", "rank-holds-up-the-job", "running", 0, "spin", "waits for it in MPI_Barrier", kPython},
    {"mismatch", "collectives-differ", "waiting", 0, "", "rank 1 called MPI_Bcast with root 0"},
};

struct Row {
  Mpi mpi;
  Death death;
  std::string language;
  std::string source;

  [[nodiscard]] std::string command() const {
    if (language == "python") {
      return fmt::format("{} -np 3 /usr/bin/python3 {}/tests/jobs/programs/deaths.py {}", mpi.launcher,
                         SOURCE_DIR, death.scenario);
    }
    return mpi.launch(3, language == "cxx" ? "deaths" : "deaths-" + language, death.scenario);
  }
};

std::ostream& operator<<(std::ostream& out, const Row& row) {
  return out << row.mpi.name << '_' << row.language << '_' << row.death.scenario;
}

std::vector<Row> matrix() {
  std::vector<Row> rows;
  for (const Mpi& mpi : mpis()) {
    for (const Death& death : kDeaths) {
      if (death.scenario == "large_count" && mpi.open_mpi()) continue;
      rows.push_back({mpi, death, "cxx", "deaths.cpp"});
      for (const char* binding : {"fortran1", "fortran2", "fortran3"}) {
        if ((death.languages & kFortran) != 0 && (mpi.open_mpi() || mpi.from_debian()))
          rows.push_back({mpi, death, binding, "deaths.F90"});
      }
      // Debian's mpi4py is built for Open MPI.
      if ((death.languages & kPython) != 0 && mpi.open_mpi())
        rows.push_back({mpi, death, "python", "deaths.py"});
    }
  }
  return rows;
}

const Json& group_of(const Json& diagnosis, int rank) {
  for (const Json& group : diagnosis["groups"]) {
    if (std::count(group["ranks"].begin(), group["ranks"].end(), rank) > 0) return group;
  }
  throw std::runtime_error(fmt::format("rank {} is in no group", rank));
}

class Dying : public ::testing::TestWithParam<Row> {};

TEST_P(Dying, NamesTheGuiltyRankAndShowsTheOthers) {
  const auto& [mpi, death, language, source] = GetParam();
  const bool hangs = death.state == "waiting" || death.state == "running";
  const Workspace workspace;
  const Outcome outcome = workspace.run(mpi.variables, GetParam().command(), hangs ? "--hang-timeout 3" : "");
  SCOPED_TRACE(outcome.err);
  // Hydra kills the other ranks, and then may or may not call that a failure.
  ASSERT_TRUE(outcome.status != 0 || (death.scenario == "no_finalize" && !mpi.open_mpi()));
  const Json diagnosis = workspace.analyze();
  // The Fortran program's pointer is wild, not null.
  const bool wild = death.scenario == "segv" && source == "deaths.F90";
  ASSERT_EQ(verdict_of(diagnosis), wild ? "invalid-access" : death.verdict);
  EXPECT_THAT(unwrapped(outcome.err), HasSubstr(death.words));
  EXPECT_THAT(diagnosis["warnings"], IsEmpty());

  const Json& guilty = diagnosis["groups"][0];
  EXPECT_EQ(guilty["ranks"], Json(death.guilty));
  EXPECT_EQ(guilty["state"], death.state);
  // Older kernels do not always tell which signal killed a process that is not one's child.
  if (death.signal != SIGKILL || !guilty["signal"].is_null()) {
    EXPECT_EQ(guilty["signal"], death.signal == 0 ? Json() : Json(death.signal));
  }
  if (!death.marker.empty()) {
    EXPECT_TRUE(has_frame_at(guilty["frames"], source, line_of(source, death.marker)))
        << guilty["frames"].dump(1);
  }
  for (const Json& frame : guilty["frames"]) EXPECT_NE(frame["module"], "libinquest.so");

  // Hydra leaves no time after a SIGKILL, and may let an exit with status 0 pass, so that the others must not
  // be disturbed. Their last MPI calls have to do.
  const Json& bystander = group_of(diagnosis, 2);
  if (death.signal != SIGKILL && death.scenario != "no_finalize" && death.guilty.size() < 3) {
    EXPECT_THAT(bystander["state"].get<std::string>(), ::testing::AnyOf("waiting", "running"));
  }
  EXPECT_THAT(bystander["frames"], ::testing::Not(IsEmpty()));
  if (death.scenario == "threads_in_mpi") {
    EXPECT_EQ(diagnosis["facts"]["requests.open"], 4);
  }
  EXPECT_THAT(workspace.files(), ::testing::ElementsAre("case"));
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(All, Dying, ::testing::ValuesIn(matrix()), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace inquest::jobs
