// The agent does no harm: each job runs without it and with it, and has to end in the same way.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <re2/re2.h>
#include <unistd.h>

#include <future>

#include "tests/jobs/job.h"

namespace inquest::jobs {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// What every script can use. `with` runs a program under $A, which is the agent or nothing.
constexpr std::string_view kPrelude = R"sh(
  export INQUEST_DIR=$PWD/case LC_ALL=C
  P=$BUILD/tests/programs H=$BUILD/tests/programs/harm
  with() { LD_PRELOAD="$BEFORE $A $BEHIND" "$@"; }
  serial() { with "$P/serial" "$@"; }
  mpich() { mpirun.mpich -np 2 env LD_PRELOAD="$BEFORE $A $BEHIND" "$@"; }
  openmpi() { mpirun.openmpi --oversubscribe -np 2 env LD_PRELOAD="$A" "$@"; }
  await() { for _ in {1..2000}; do "$@" >/dev/null 2>&1 && return; sleep 0.01; done; return 1; }
  # The recorder of this test's job, if there is one.
  recorder() {
    for pid in $(grep -lzx "INQUEST_DIR=$INQUEST_DIR" /proc/[0-9]*/environ 2>/dev/null | cut -d/ -f3); do
      grep -qsx inquest-recorde "/proc/$pid/comm" && echo "$pid" && return
    done
  }
  # Another user may not be able to reach the build, so it gets a copy.
  share() {
    mkdir "$TMPDIR"/{bin,lib} && cp "$P/serial" "$BUILD/bin/inquest-recorder" "$TMPDIR/bin" &&
      cp "$AGENT" "$BUILD/tests/stand_ins/libcuda.so.1" "$TMPDIR/lib" && chmod -R a+rX "$TMPDIR" && chmod 1777 .
  }
  unprivileged() {
    ((EUID == 0)) && local become=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    "${become[@]}" env LD_LIBRARY_PATH="$TMPDIR/lib" LD_PRELOAD="${A:+$TMPDIR/lib/libinquest.so}" \
      "$TMPDIR/bin/serial" "$@"
  }
)sh";

Outcome run(const Workspace& workspace, const std::string& script, bool agent = true) {
  return workspace.shell(fmt::format("BUILD='{}' SOURCE='{}/tests/jobs' A={}\n{}{}", built("."), SOURCE_DIR,
                                     agent ? "$AGENT" : "", kPrelude, script));
}

std::pair<Outcome, Outcome> run_bare_and_watched(const Workspace& workspace, const std::string& script) {
  auto bare = std::async(std::launch::async, [&] { return run(Workspace(), script, false); });
  const Outcome watched = run(workspace, script);
  return {bare.get(), watched};
}

bool lacks(const std::string& needs) {
  return !needs.empty() && run(Workspace(), needs, false).status != 0;
}

std::vector<std::string> lines_of_inquest(const std::string& text) {
  std::vector<std::string> lines;
  re2::StringPiece rest(text);
  for (std::string line; RE2::FindAndConsume(&rest, "(inquest: .*)", &line);) lines.push_back(line);
  return lines;
}

struct Healthy {
  std::string name;
  std::string script;
  std::string out;
  std::string needs = {};  // a command that must succeed on this machine
};

std::ostream& operator<<(std::ostream& out, const Healthy& job) {
  return out << job.name;
}

const std::vector<Healthy> kHealthy = {
    {"openmpi", "openmpi $P/ranks-openmpi healthy", "sum 1\n"},
    {"mpich_over_ucx", "mpich $P/ranks-mpich healthy", "sum 1\n"},
    {"mpi4py", "openmpi /usr/bin/python3 $SOURCE/programs/deaths.py healthy", "sum 1\n",
     "/usr/bin/python3 -c 'import mpi4py'"},
    {"serial_mpi_stub", "serial plugins libserial_plugin.so", "77;"},
    {"two_mpis_in_one_process",
     "mpich $P/serial plugins libserial_plugin.so libmpich_plugin.so | tr ';' '\\n' | sort",
     "0\n1\n77\n77\n"},
    {"later_pmpi_tool", "BEHIND=$H/libprofiler.so mpich $P/ranks-mpich healthy | grep -o profiled",
     "profiled\nprofiled\n"},
    {"earlier_pmpi_tool", "BEFORE=$H/libprofiler.so mpich $P/ranks-mpich healthy | grep -o profiled",
     "profiled\nprofiled\n"},
    {"no_phantom_mpi", "serial probes_for_mpi", "initialized 0, found 0\n"},
    {"vfork_resets_handler", "serial vfork_resets_handler", "handled\n"},
    {"forked_child_crashes", "serial child_crashes", "signal 11\n"},
    {"waits_after_longjmp", "serial waits_after_jump", "recovered\n"},
    {"waits_in_handler_for_collector", "serial waits_for_collector", "recovered\n"},
    {"exits_after_longjmp", "serial exits_with_error; echo $?", "recovered\n3\n"},
    {"dlsym_and_dlopen_keep_their_caller", "serial looks_up_symbols", "1 1\n"},
    {"later_cuda_hook", "BEHIND=$H/libcuda_hook.so serial looks_up_driver",
     "hooked cuInit\nhooked dlsym\nfound\n"},
    {"earlier_cuda_hook", "BEFORE=$H/libcuda_hook.so serial looks_up_driver",
     "hooked cuInit\nhooked dlsym\nfound\n"},
    {"fault_on_coroutine", "serial coroutine", "recovered\n"},
    {"large_handler", "serial large_handler", "recovered\nrecovered\nrecovered\nrecovered\n"},
    {"dispositions", "serial dispositions", "default own 11 default 00 default ignored survived\n"},
    {"address_sanitizer", "with $P/sanitized-address", "sanitized\n", "$P/sanitized-address"},
    {"thread_sanitizer", "with setarch -R $P/sanitized-thread", "sanitized\n",
     "setarch -R $P/sanitized-thread"},
    {"before_constructors", "serial early", "early recovered\n"},
    {"file_size_limit", "ulimit -f 8; serial healthy", "healthy\n"},
    {"address_space_limit", "ulimit -s 8192 -v 4000000; serial idle_threads", "fits\n"},
    {"no_fork_and_no_tracing", "serial confined", "recovered\n"},
    {"snapshot_wakes_nobody",
     R"(serial sleeps & [[ -z $A ]] || await inquest snapshot -o $TMPDIR/look $! || echo failed; wait)",
     "-1 0\n"},
    {"no_child_to_wait_for", "serial waits_for_children", "-1\n"},
    {"subreaper", "serial waits_for_children adopts", "-1\n"},
    {"first_process_of_container", "unshare -Urpf env LD_PRELOAD=$A $P/serial terminates_itself",
     "still takes signals\n", "unshare -Urpf true"},
    {"main_thread_leaves", "serial main_thread_leaves", "healthy\n"},
    {"lowest_descriptor", "serial lowest_descriptor", "1\n"},
    {"jvm", "with java -XX:-UsePerfData -XX:TieredStopAtLevel=1 $SOURCE/harm/Recovers.java", "caught 1001\n",
     "java --list-modules | grep jdk.compiler"},
    {"petsc",
     R"(with /usr/bin/python3 -c 'import ctypes; p = ctypes.CDLL("'$(ldconfig -p | grep -om1 'libpetsc_real\S*' | head -1)'", ctypes.RTLD_GLOBAL)
print(p.PetscInitializeNoArguments(), p.PetscCheckPointer(ctypes.c_void_p(1 << 40), 16), p.PetscFinalize())')",
     "0 0 0\n", "ldconfig -p | grep libpetsc_real"},
    {"gdb",
     R"(gdb -nx -batch -ex "set environment LD_PRELOAD=$A" -ex run --args $P/serial healthy 2>&1 | grep -o '^healthy\|exited normally')",
     "healthy\nexited normally\n", "gdb -nx -batch -ex run /bin/true"},
    {"valgrind", "with valgrind -q --leak-check=full --error-exitcode=9 $P/serial healthy", "healthy\n",
     "valgrind -q true"},
    {"unprivileged", "share; unprivileged healthy", "healthy\n"},
    {"killed_recorder",
     R"(serial sleeps & [[ -z $A ]] || { await recorder && kill -9 $(recorder); }; wait $!)", "-1 0\n"},
};

class Unharmed : public ::testing::TestWithParam<Healthy> {};

TEST_P(Unharmed, EndsTheSameAndLeavesNothing) {
  if (lacks(GetParam().needs)) GTEST_SKIP() << "this machine cannot run: " << GetParam().needs;
  const Workspace workspace;
  const auto [bare, watched] = run_bare_and_watched(workspace, GetParam().script);
  ASSERT_EQ(bare.status, 0) << bare.err;
  if (!GetParam().out.empty()) {
    ASSERT_EQ(bare.out, GetParam().out) << bare.err;
  }
  EXPECT_EQ(watched.status, 0);
  EXPECT_EQ(watched.out, bare.out);
  EXPECT_EQ(watched.err, bare.err);
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
  EXPECT_THAT(workspace.files(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Harm, Unharmed, ::testing::ValuesIn(kHealthy), ::testing::PrintToStringParamName());

struct Failing {
  std::string name;
  std::string script;
  std::string words;  // that it prints with and without the agent
  std::string line;   // part of the only line that it gains; empty if that cannot be printed
  std::string death;  // the first one's signal and fault address in the case; empty if there is no case
  std::string needs = {};
};

std::ostream& operator<<(std::ostream& out, const Failing& job) {
  return out << job.name;
}

const std::string kRecorded = "recorded this failure";
const std::string kHangingTool =
    R"(printf '#!/bin/sh\nexec sleep 80\n' >$TMPDIR/nvidia-smi; chmod +x $TMPDIR/nvidia-smi; PATH=$TMPDIR:$PATH; )";

const std::vector<Failing> kFailing = {
    {"openmpi_handler", "openmpi $P/ranks-openmpi crash", "Failing at address: 0x8", kRecorded, "11|8"},
    {"ucx_handler", "CRASH=1 serial plugins libmpich_plugin.so", "Caught signal 11", kRecorded, "11|8"},
    {"gfortran_handler", R"(echo 'use iso_c_binding; integer, pointer :: p
call c_f_pointer(transfer(8_8, c_null_ptr), p); p = 1; end' | gfortran -x f95 -ffree-form - -o $TMPDIR/f && with $TMPDIR/f)",
     "Program received signal SIGSEGV", kRecorded, "11|8"},
    {"faulthandler", "with /usr/bin/python3 -X faulthandler -c 'import ctypes; ctypes.string_at(8, 1)'",
     "Fatal Python error: Segmentation fault", kRecorded, "11|8", "/usr/bin/python3 -c 'import ctypes'"},
    {"one_shot_handler", "serial one_shot_handler", "once", kRecorded, "11|8"},
    // gdb 13 can lose track of a threaded process that it resumes with a fatal signal, so it stops only once.
    {"gdb",
     R"(gdb -nx -batch -ex "set environment LD_PRELOAD=$A" -ex run -ex "handle SIGSEGV nostop" -ex continue --args $P/serial crash 2>&1 | grep 'inquest: \|terminated with')",
     "terminated with signal SIGSEGV", kRecorded, "11|8", "gdb -nx -batch -ex run /bin/true"},
    {"valgrind", "with valgrind -q --leak-check=no $P/serial crash", "Invalid write of size 4", kRecorded,
     "11|8", "valgrind -q true"},
    // It leaves by a bare system call, which only a recorder that already runs can see.
    {"address_sanitizer_reports", "with $P/sanitized-address crash", "SEGV on unknown address", "", "",
     "$P/sanitized-address"},
    {"address_sanitizer_is_not_provoked", "with $P/sanitized-address abort", "", kRecorded, "6|",
     "$P/sanitized-address"},
    {"tracing_forbidden", "serial confined_crash", "", kRecorded, "11|8"},
    {"unprivileged", "share; unprivileged crash", "", kRecorded, "11|8"},
    {"damaged_environment", "serial overruns_environment", "", kRecorded, "6|"},
    {"killed_recorder",
     "serial crashes_on_cue cue & await test -e cue; [[ -z $A ]] || { await recorder; kill -9 $(recorder); "
     "}; rm cue; wait $!",
     "", kRecorded, "11|8"},
    {"stopped_recorder",
     "serial crashes_on_cue cue & await test -e cue; [[ -z $A ]] || { await recorder; R=$(recorder); kill "
     "-STOP $R; }; rm cue\n"
     "wait $!; status=$?; [[ -z $R ]] || kill -9 $R; exit $status",
     "", "not recorded: the recorder did not answer in time", ""},
    {"missing_recorder", "cp $AGENT $TMPDIR; A=${A:+$TMPDIR/libinquest.so}; openmpi $P/ranks-openmpi crash",
     "", "not recorded: inquest-recorder could not be started", ""},
    {"hanging_nvidia_smi", kHangingTool + "INQUEST_PROBE_TIMEOUT=0.5 serial crash", "", "nvidia-smi", "11|8"},
    {"recorder_killed_during_probe",
     kHangingTool +
         "INQUEST_PROBE_TIMEOUT=80 serial crash; status=$?; [[ -z $A ]] || kill -9 $(recorder); exit $status",
     "", "nvidia-smi", "11|8"},
    {"full_disk",
     R"(unshare -Urm sh -c 'mount -t tmpfs -o size=4k none $PWD && cd $PWD && LD_PRELOAD=$0 $1 crash; s=$?; ls -A; exit $s' "$A" $P/serial)",
     "", "No space left on device", "", "unshare -Urm mount -t tmpfs none ."},
    {"unwritable_folder", "share; chmod 555 .; unprivileged crash", "", "Permission denied", ""},
    {"file_size_limit", "ulimit -f 8; serial crash", "", "not recorded: the file size limit", ""},
    {"log_at_size_limit",
     "head -c 8192 /dev/zero >$TMPDIR/log; ulimit -f 8; serial handler_exits 2>>$TMPDIR/log", "", "", ""},
    {"closed_descriptors", "serial closes_descriptors", "", kRecorded, "11|8"},
};

class Failed : public ::testing::TestWithParam<Failing> {};

TEST_P(Failed, EndsTheSameAndGainsOneLine) {
  const Failing& job = GetParam();
  if (lacks(job.needs)) GTEST_SKIP() << "this machine cannot run: " << job.needs;
  const Workspace workspace;
  const auto [bare, watched] = run_bare_and_watched(workspace, job.script);
  SCOPED_TRACE(watched.out + watched.err);
  ASSERT_THAT(bare.out + bare.err, HasSubstr(job.words));
  EXPECT_EQ(watched.status, bare.status);
  EXPECT_THAT(watched.out + watched.err, HasSubstr(job.words));
  if (!job.line.empty()) {
    EXPECT_THAT(lines_of_inquest(watched.out + watched.err), ElementsAre(HasSubstr(job.line)));
  }
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
  if (job.death.empty()) {
    EXPECT_EQ(watched.out, bare.out);
    EXPECT_THAT(workspace.files(), IsEmpty());
  } else {
    EXPECT_EQ(workspace.query("SELECT signal, nullif(fault_address, 0) FROM process WHERE signal != 15"),
              job.death + "\n");
  }
}

INSTANTIATE_TEST_SUITE_P(Harm, Failed, ::testing::ValuesIn(kFailing), ::testing::PrintToStringParamName());

// Its wrappers may have run by then, and such a constructor would wipe what they stored.
TEST(Harm, NoVariableOfTheAgentHasAConstructor) {
  const Outcome symbols = Workspace().shell("nm $AGENT | grep -o 'on_load\\|_GLOBAL__sub_I.*' | sort -u");
  EXPECT_EQ(symbols.out, "on_load\n");
}

TEST(Harm, SaysWhenMpiCallsWereNotObserved) {
  for (const char* script :
       {"BEFORE=libmpich.so.12 serial plugins libmpich_plugin.so",
        "BEFORE=\"$H/libprofiler.so\" BEHIND=libmpich.so.12 serial plugins libmpich_plugin.so",
        "serial deep_plugin libmpich_plugin.so"}) {
    const Workspace workspace;
    EXPECT_EQ(run(workspace, std::string("CRASH=1 ") + script).status, 139) << script;
    EXPECT_THAT(workspace.analyze()["warnings"].dump(), HasSubstr("LD_PRELOAD=libinquest.so:")) << script;
  }
}

TEST(Harm, SeesTheKillOfARankWhoseChildLivesOn) {
  const Workspace workspace;
  EXPECT_EQ(run(workspace, "KILL=1 serial killed_after_fork; await test -d case").status, 0);
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
  EXPECT_EQ(workspace.query("SELECT fate FROM process"), "vanished\n");
}

TEST(Harm, LogReadersStripTheAgentsFrame) {
  const Workspace workspace;
  const Outcome outcome = run(workspace, "CRASH=1 serial plugins libmpich_plugin.so 2>log; cat log");
  ASSERT_THAT(outcome.out, HasSubstr("libinquest.so"));
  const std::string groups = workspace.analyze("log")["groups"].dump();
  EXPECT_THAT(groups, HasSubstr("rank_of_plugin"));
  EXPECT_THAT(groups, ::testing::Not(HasSubstr("libinquest")));
}

TEST(Harm, StaysLinkedUnderAsNeeded) {
  for (
      const char* build :
      {R"(cc -DLINKED $SOURCE/harm/parts.c -o $TMPDIR/linked -Wl,--as-needed $(PKG_CONFIG_PATH=$BUILD/lib/pkgconfig pkg-config --libs inquest) -lmpich)",
       R"sh(echo "cmake_minimum_required(VERSION 3.22)
                    project(linked C)
                    find_package(Inquest REQUIRED)
                    add_executable(linked $SOURCE/harm/parts.c)
                    target_link_libraries(linked Inquest::agent mpich)" >$TMPDIR/CMakeLists.txt
              cmake -G Ninja -S $TMPDIR -B $TMPDIR -DCMAKE_PREFIX_PATH=$BUILD -DCMAKE_C_FLAGS='-DLINKED -Wl,--as-needed' && ninja -C $TMPDIR)sh"}) {
    const Workspace workspace;
    const Outcome outcome =
        run(workspace, std::string(build) + " && $TMPDIR/linked && CRASH=1 $TMPDIR/linked");
    EXPECT_EQ(outcome.status, 139) << outcome.out << outcome.err;
    EXPECT_EQ(workspace.query("SELECT mpi_phase FROM process"), "running\n");
  }
}

TEST(Harm, AddsAtMostTwoMebibytesOfResidentMemory) {
  const auto [bare, watched] =
      run_bare_and_watched(Workspace(), "with $P/ranks-mpich resident_after_millions_of_calls");
  const int added = std::stoi(watched.out) - std::stoi(bare.out);
  RecordProperty("added_kilobytes", added);
  EXPECT_LE(added, 2048);
}

TEST(Harm, TwoJobsOfOneUserAreKeptApart) {
  const Workspace workspace;
  // Only their launches tell them apart: they share a case folder.
  const Outcome outcome = run(workspace, R"(
    serial crashes_on_cue other & await test -e other
    openmpi $P/ranks-openmpi crash >/dev/null 2>&1
    sqlite3 case/*.sqlite 'SELECT count(*), count(rank) FROM process'
    mpich $P/ranks-mpich crash >/dev/null 2>&1
    rm other; wait
    for file in case/*.sqlite; do sqlite3 $file 'SELECT count(*), count(rank) FROM process'; done | sort)");
  EXPECT_EQ(outcome.out, "2|2\n1|0\n2|2\n2|2\n");
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
}

// Both users' jobs have the same name and the same case folder, so only the user tells them apart.
class TwoUsers : public ::testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can be two users";
  }
  void TearDown() override { EXPECT_THAT(workspace_.leftover_processes(), IsEmpty()); }

  Outcome run_shared(const std::string& script) {
    return run(workspace_, "share; export INQUEST_JOB=same\n" + script);
  }

  Workspace workspace_;
};

TEST_F(TwoUsers, NeitherSeesNorWritesTheOthersCase) {
  const Outcome outcome = run_shared(R"(
    serial crashes_on_cue cue & await test -e cue
    unprivileged crash; rm cue; wait
    stat -c '%u %a' case case/*; sqlite3 case/*.sqlite 'SELECT count(*) FROM process')");
  EXPECT_EQ(outcome.out, "65534 700\n65534 600\n1\n");
  EXPECT_THAT(lines_of_inquest(outcome.err), ElementsAre(HasSubstr("belongs to another user")));
}

TEST_F(TwoUsers, APlantedLinkRedirectsNothing) {
  const Outcome outcome =
      run_shared("mkdir mine; ln -s mine case; chown -h 65534 case; serial crash; ls -A mine");
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(lines_of_inquest(outcome.err), ElementsAre(HasSubstr("not recorded")));
}

TEST_F(TwoUsers, TheRecorderAnswersOnlyItsOwner) {
  const Outcome outcome = run_shared(R"(
    serial crashes_on_cue cue & await test -e cue
    $P/serial asks_for_snapshot 65534 $PWD/theirs; $P/serial asks_for_snapshot 0 $PWD/mine
    rm cue; wait)");
  EXPECT_EQ(outcome.out, "refused\nanswered\n");
  EXPECT_THAT(workspace_.files(), ElementsAre("case", "mine"));
}

TEST_F(TwoUsers, ARankHandsNothingToAnotherUsersSocket) {
  const Outcome outcome = run_shared(R"(
    $P/serial holds_the_name 65534 >heard & await grep listening heard
    serial crash; wait; cat heard)");
  EXPECT_EQ(outcome.out, "listening\ngot nothing\n");
  EXPECT_EQ(workspace_.query("SELECT signal FROM process"), "11\n");
}

}  // namespace
}  // namespace inquest::jobs
