// `inquest run`, the record itself, its probes and its symbols.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/jobs/job.h"

namespace inquest::jobs {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

const std::string kCrash = R"(cat >app.c <<END
static inline __attribute__((always_inline)) void store(volatile int* p) { *p = 1; }
__attribute__((noinline)) void update(int* p) { store(p); }
int main(int argc, char** argv) { (void)argv; update(argc > 5 ? &argc : 0); return 0; }
END
)";

class Capture : public ::testing::Test {
 protected:
  // Builds ./app, which has no MPI and writes through a null pointer, and runs it.
  Json frames_after(const std::string& build) {
    const Outcome outcome = workspace.shell(kCrash + build + " && inquest run -o case -- ./app");
    EXPECT_EQ(outcome.status, 128 + SIGSEGV) << outcome.err;
    return workspace.analyze()["groups"][0]["frames"];
  }

  static void expect_named(const Json& frames) {
    EXPECT_EQ(frames[0]["function"], "store");
    EXPECT_EQ(frames[0]["inlined"], true);
    EXPECT_EQ(frames[0]["line"], 1);
    EXPECT_EQ(frames[1]["function"], "update");
    EXPECT_EQ(frames[1]["line"], 2);
    EXPECT_TRUE(has_frame_at(frames, "app.c", 3));
  }

  const Workspace workspace;
  const Mpi& open_mpi = mpis().front();
  const Mpi& mpich = mpis().at(1);
};

TEST_F(Capture, NamesInlinedFramesOfAProgramWithoutMpi) {
  expect_named(frames_after("gcc -O2 -g app.c -o app"));
  EXPECT_EQ(verdict_of(workspace.analyze()), "null-pointer");
}

TEST_F(Capture, NamesFramesWithoutAnAddressIndexOrPie) {
  expect_named(frames_after("gcc -O2 -g -no-pie app.c -o app && objcopy -R .debug_aranges app"));
}

TEST_F(Capture, FindsADebugFileByBuildId) {
  expect_named(
      frames_after(R"(gcc -O2 -g -Wl,--build-id=0xabcdef01 app.c -o app && mkdir -p debug/.build-id/ab &&
      objcopy --only-keep-debug --compress-debug-sections app debug/.build-id/ab/cdef01.debug && strip app &&
      export INQUEST_DEBUG_DIRS=$PWD/debug)"));
}

TEST_F(Capture, KeepsModuleOffsetAndBuildIdOfAStrippedFrame) {
  const Json frame =
      frames_after(R"(gcc -O2 -g -Wl,--build-id=0xabcdef01 app.c -o whole && strip whole -o app &&
      gcc -O0 -g app.c -o other && objcopy --only-keep-debug other app.debug && objcopy --add-gnu-debuglink app.debug app)")
          [0];
  EXPECT_EQ(frame["function"], nullptr) << "the linked debug file is of another build";
  EXPECT_EQ(frame["module"], "app");
  EXPECT_EQ(frame["build_id"], "abcdef01");
  EXPECT_THAT(workspace.shell("addr2line -e whole " + frame["offset"].get<std::string>()).out,
              HasSubstr("app.c:1"));
}

TEST_F(Capture, NeverNamesFramesFromALibraryThatWasRebuilt) {
  const Outcome outcome = workspace.shell(
      R"(echo 'void old_name(int* p) { *p = 1; }' >old.c; echo 'void new_name(int* p) { *p = 2; }' >new.c
      echo '#include <stdio.h>
      void old_name(int*); int main(void) { rename("new.so", "libwork.so"); old_name(0); }' >app.c
      gcc -g -shared -fPIC old.c -o libwork.so && gcc -g -shared -fPIC new.c -o new.so &&
      gcc -g app.c -L. -lwork -Wl,-rpath,. -o app && inquest run -o case -- ./app)");
  const Json diagnosis = workspace.analyze();
  EXPECT_EQ(diagnosis["groups"][0]["frames"][0]["function"], nullptr);
  EXPECT_EQ(diagnosis["groups"][0]["frames"][0]["module"], "libwork.so");
  EXPECT_THAT(unwrapped(outcome.err),
              HasSubstr("libwork.so have no names: the file has changed since it was loaded"));
}

TEST_F(Capture, KeepsHundredsOfFramesDemangled) {
  ASSERT_NE(workspace.run("", mpich.launch(2, "deaths", "deep")).status, 0);
  const Json frames = workspace.analyze()["groups"][0]["frames"];
  EXPECT_EQ(std::count_if(
                frames.begin(), frames.end(),
                [](const Json& frame) { return frame["function"] == "(anonymous namespace)::recurse(int)"; }),
            401);
  EXPECT_EQ(frames.back()["function"], "_start");
}

TEST_F(Capture, RecordsACrashBeforeMpiInit) {
  for (const Mpi* mpi : {&open_mpi, &mpich}) {
    const Workspace own;
    ASSERT_NE(own.run("", mpi->launch(1, "deaths", "before_init")).status, 0);
    const Json diagnosis = own.analyze();
    EXPECT_EQ(verdict_of(diagnosis), "null-pointer");
    EXPECT_EQ(diagnosis["groups"][0]["ranks"], Json::array({0}));
  }
}

TEST_F(Capture, PreloadedAloneItKeepsTheStatusAndAddsOneLine) {
  for (const Mpi* mpi : {&open_mpi, &mpich}) {
    const Workspace own;
    const std::string job = mpi->launch(2, "deaths", "segv");
    const Outcome bare = own.shell(job);
    const Outcome outcome = own.shell("LD_PRELOAD=$AGENT " + job);
    EXPECT_EQ(outcome.status, bare.status);
    EXPECT_THAT(outcome.err,
                HasSubstr(mpi->open_mpi() ? "*** Process received signal ***" : "Caught signal 11"));
    ASSERT_THAT(own.files(), ElementsAre(StartsWith("inquest-")));
    const std::string folder = own.files()[0];
    EXPECT_THAT(outcome.err, HasSubstr("inquest analyze " + (own.path() / folder).string() + "\n"));
    EXPECT_EQ(outcome.err.find("inquest: "), outcome.err.rfind("inquest: "));
    EXPECT_EQ(verdict_of(own.analyze(folder)), "null-pointer");
    EXPECT_EQ(own.shell("stat -c %a inquest-* inquest-*/*").out, "700\n600\n");
  }
}

TEST_F(Capture, APersonCanQueryTheRecordAndFindsNoSecret) {
  ASSERT_NE(workspace
                .run("UCX_LOG_LEVEL=error SLURM_JWT=hunter2 DATABASE=hunter2",
                     open_mpi.launch(2, "buffers", "device_small --api-key hunter2 --password=hunter2"))
                .status,
            0);
  EXPECT_EQ(workspace.query("SELECT DISTINCT name, bytes, datatype, tag, communicator FROM call JOIN buffer "
                            "ON buffer.call = call.id "
                            "WHERE progress = 'in_call' AND name = 'MPI_Isend'"),
            "MPI_Isend|32|MPI_FLOAT|7|MPI_COMM_WORLD\n");
  EXPECT_EQ(workspace.query("SELECT outcome, output LIKE '%mpi_built_with_cuda_support:value:false%' FROM "
                            "probe WHERE name = 'ompi_info'"),
            "ok|1\n");
  EXPECT_EQ(workspace.query("SELECT DISTINCT value FROM environment WHERE name = 'UCX_LOG_LEVEL'"),
            "error\n");
  EXPECT_EQ(
      workspace.query("SELECT DISTINCT limits LIKE '%Max locked memory%' FROM program; PRAGMA user_version"),
      "1\n1\n");
  EXPECT_EQ(workspace.query("SELECT output LIKE 'PRETTY_NAME=%glibc 2.%' FROM probe WHERE name = 'platform'"),
            "1\n");
  EXPECT_EQ(workspace.shell("cat case/* | grep -c hunter2").out, "0\n");
}

TEST_F(Capture, RecordsProbesThatFailHangOrDescribeAnotherMpi) {
  const std::string samples = SOURCE_DIR "/tests/analyzer/read/state/samples/";
  const auto probe = [&](const std::string& script) {
    const Outcome outcome = workspace.shell(
        fmt::format("rm -rf case; mkdir -p bin; printf '#!/bin/sh\\n{}\\n' >bin/nvidia-smi; printf "
                    "'#!/bin/sh\\necho wrong\\n' >bin/mpichversion; "
                    "chmod +x bin/*; PATH=$PWD/bin:$PATH INQUEST_PROBE_TIMEOUT=2 inquest run -o case -- {}",
                    script, mpich.launch(2, "deaths", "segv")));
    EXPECT_THAT(outcome.err, HasSubstr("null pointer"));
    return workspace.query("SELECT outcome, exit_status FROM probe WHERE name = 'nvidia-smi'");
  };
  EXPECT_EQ(probe("exit 9"), "failed|9\n");
  EXPECT_EQ(probe("sleep 600"), "timeout|\n");
  EXPECT_THAT(workspace.analyze()["warnings"][0].get<std::string>(), HasSubstr("did not finish in time"));
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
  EXPECT_EQ(probe("cat " + samples + "nvidia-smi-q.xml"), "ok|0\n");
  EXPECT_EQ(workspace.analyze()["facts"]["gpu.driver_version"], "580.178.04");
  EXPECT_EQ(workspace.query("SELECT name, outcome FROM probe WHERE output LIKE '%MPICH Version%' OR output "
                            "LIKE '%configured with%' "
                            "ORDER BY name"),
            "mpichversion|ok\nucx_info|ok\n");
}

// What cannot be staged here is written into a real record.
TEST_F(Capture, TakesOnlyThisJobsXidsAndOomKills) {
  ASSERT_NE(workspace.run("", open_mpi.launch(2, "deaths", "killed")).status, 0);
  const auto verdict_with = [&](const std::string& line, int seconds) {
    EXPECT_EQ(workspace.query(fmt::format("UPDATE probe SET outcome = 'ok', output = (SELECT "
                                          "printf('<4>[%.6f] {}', (started - booted) / 1e9 + {}, pid) "
                                          "FROM node, process WHERE rank = 1) WHERE name = 'kernel log'",
                                          line, seconds)),
              "");
    return verdict_of(workspace.analyze("case/*.sqlite"));
  };
  EXPECT_EQ(verdict_with("NVRM: Xid (PCI:0000:00:06): 79, GPU has fallen off the bus.", 1),
            "gpu-fell-off-the-bus");
  EXPECT_EQ(verdict_with("NVRM: Xid (PCI:0000:00:06): 79, GPU has fallen off the bus.", -60), "killed");
  EXPECT_EQ(verdict_with("NVRM: Xid (PCI:0000:00:06): 31, pid=%d, name=app", 1), "xid-kernel-fault");
  EXPECT_EQ(verdict_with("NVRM: Xid (PCI:0000:00:06): 31, pid=9%d, name=app", 1), "killed");
  EXPECT_EQ(verdict_with("Memory cgroup out of memory: Killed process %d (app)", 1), "oom-killer");
  EXPECT_EQ(verdict_with("", 1), "killed");
  EXPECT_EQ(workspace.query("UPDATE probe SET output = 'memory.events: oom_kill ' || (name = 'memory') WHERE "
                            "name LIKE 'memory%'"),
            "");
  EXPECT_EQ(verdict_of(workspace.analyze("case/*.sqlite")), "oom-killer");
}

TEST_F(Capture, RefusesBadFilesByNameAndCause) {
  frames_after("gcc app.c -o app");
  ASSERT_EQ(
      workspace
          .shell(
              R"(cp case/*.sqlite good.sqlite; head -c 20000 good.sqlite >cut.sqlite; head -c 40 good.sqlite >stub
      : >empty.sqlite; echo text >text.sqlite; sqlite3 foreign.db 'CREATE TABLE t (a)'; mkdir nothing
      cp good.sqlite newer.sqlite; sqlite3 newer.sqlite 'PRAGMA user_version = 99'
      cp good.sqlite gutted.sqlite; sqlite3 gutted.sqlite 'DROP TABLE frame')")
          .status,
      0);
  for (const auto& [file, cause] :
       std::vector<std::pair<std::string, std::string>>{{"missing.sqlite", "No such file"},
                                                        {"cut.sqlite", "cut off: it has 20000 of"},
                                                        {"stub", "cut off"},
                                                        {"empty.sqlite", "empty"},
                                                        {"text.sqlite", "not a SQLite database"},
                                                        {"foreign.db", "not a record of Inquest"},
                                                        {"newer.sqlite", "format 99"},
                                                        {"gutted.sqlite", "damaged"},
                                                        {"nothing", "no case folder"}}) {
    const Outcome outcome = workspace.shell("inquest analyze " + file);
    EXPECT_EQ(outcome.status, 2) << file;
    EXPECT_THAT(outcome.err, ::testing::AllOf(StartsWith("inquest: " + file + ": "), HasSubstr(cause)));
  }
  ASSERT_EQ(workspace.shell("cp cut.sqlite case/node02.sqlite").status, 0);
  const Json diagnosis = workspace.analyze("case good.sqlite");
  EXPECT_EQ(verdict_of(diagnosis), "null-pointer");
  EXPECT_EQ(diagnosis["groups"][0]["count"], 1) << "a record that is given twice counts once";
  EXPECT_THAT(diagnosis["warnings"][0].get<std::string>(), HasSubstr("node02.sqlite: the file is cut off"));
}

TEST_F(Capture, RunPassesStreamsAndStatusThrough) {
  Outcome outcome =
      workspace.shell(R"(printf 'a\0b' | inquest run -- sh -c 'od -An -c; echo err >&2; exit 7')");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "   a  \\0   b\n");
  EXPECT_EQ(outcome.err, "err\n");
  EXPECT_EQ(workspace.shell("inquest run -- sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1").out, "1\n2\n3\n");
  EXPECT_EQ(workspace.shell("inquest run -- seq 2000000 | cksum").out,
            workspace.shell("seq 2000000 | cksum").out);
  EXPECT_EQ(workspace.shell("inquest run -- yes | head -1; echo ${PIPESTATUS[0]}").out, "y\n141\n");
  EXPECT_EQ(workspace.shell("script -qc \"inquest run -- sh -c 'test -t 1 && echo terminal'\" /dev/null").out,
            "terminal\r\n");
  outcome = workspace.shell(
      R"(inquest run -- sh -c 'trap "echo got it; exit 0" USR1; kill -USR1 $PPID; while :; do sleep 0.05; done')");
  EXPECT_EQ(outcome.out, "got it\n");
  EXPECT_THAT(workspace.files(), IsEmpty());
}

TEST_F(Capture, RunStaysAheadOfAPreloadThatTheLauncherIsGiven) {
  const Outcome outcome = workspace.run(
      "", "mpirun.mpich -genv LD_PRELOAD libm.so.6 -np 1 sh -c 'echo $LD_PRELOAD $0' LD_PRELOAD=x");
  EXPECT_EQ(outcome.out, built("lib/libinquest.so") + ":libm.so.6 LD_PRELOAD=x\n");
}

TEST_F(Capture, RunHasStatusesOfItsOwn) {
  EXPECT_EQ(workspace.shell("inquest run -- ./missing").status, 127);
  EXPECT_EQ(workspace.shell("touch plain; inquest run -- ./plain").status, 126);
  EXPECT_EQ(workspace.shell("inquest run --hang-timeout soon -- true").status, 125);
  const Outcome outcome = workspace.shell(
      "mkdir case; echo mine >case/notes; inquest run -o case -- echo ran; echo $?; cat case/*");
  EXPECT_EQ(outcome.out, "125\nmine\n");
}

TEST_F(Capture, RunDiagnosesAJobThatLeftOnlyOutput) {
  const Outcome outcome = workspace.run("", "mpirun.openmpi -np 999 true");
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(verdict_of(workspace.analyze()), "not-enough-slots");
}

TEST_F(Capture, RunKeepsTheCaseOfRanksButNotOfAHelperWhenTheScriptSucceeds) {
  EXPECT_EQ(workspace.run("", "sh -c 'sh -c \"kill -SEGV \\$\\$\"; true'").status, 0);
  EXPECT_THAT(workspace.files(), IsEmpty());
  EXPECT_EQ(workspace.run("", "sh -c '" + mpich.launch(2, "deaths", "segv") + "; true'").status, 0);
  EXPECT_EQ(verdict_of(workspace.analyze()), "null-pointer");
}

TEST_F(Capture, ASnapshotLeavesTheJobRunning) {
  const Outcome outcome = workspace.shell(fmt::format(
      "inquest run -o case -- {} >started & until grep -q started started; do sleep 0.1; done; sleep 0.5; "
      "inquest snapshot -o live $!; touch go; wait $!",
      open_mpi.launch(2, "deaths", "slow")));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("Rank 0: waiting in MPI for rank 1"));
  EXPECT_THAT(workspace.files(), ElementsAre("go", "live", "started"));
  EXPECT_EQ(workspace.analyze("live")["findings"][0]["confidence"], "possible");
}

TEST_F(Capture, TheCommandThatIsOfferedWorksAsTyped) {
  const Outcome outcome = workspace.shell(fmt::format(
      R"sh(eval "$(INQUEST_DIR="$PWD/it's; mine" LD_PRELOAD=$AGENT {} before_init 2>&1 | sed -n 's/^inquest: .* run: //p')")sh",
      built("tests/programs/deaths-" + open_mpi.programs)));
  EXPECT_THAT(outcome.out, HasSubstr("null pointer")) << outcome.err;
}

// Each rank gets a host name, and with it a recorder, of its own.
TEST_F(Capture, AHangNeedsEveryNodeToStall) {
  if (workspace.shell("unshare --uts true").status != 0) GTEST_SKIP() << "no UTS namespaces";
  const auto job = [&](const char* scenario) {
    return fmt::format("{} -np 2 unshare --uts sh -c 'hostname node$OMPI_COMM_WORLD_RANK; exec {} {}'",
                       open_mpi.launcher, built("tests/programs/deaths-openmpi"), scenario);
  };
  Outcome outcome = workspace.run("", job("busy"), "--hang-timeout 2");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(workspace.files(), IsEmpty());

  outcome = workspace.run("", job("deadlock"), "--hang-timeout 2");
  const Json diagnosis = workspace.analyze();
  EXPECT_EQ(verdict_of(diagnosis), "ranks-wait-in-a-cycle") << outcome.err;
  EXPECT_EQ(diagnosis["nodes"]["reported"], 2);
}

TEST_F(Capture, HealthyFortranAndPythonJobsLeaveNothing) {
  std::vector<std::string> commands = {open_mpi.launcher + " -np 3 /usr/bin/python3 " SOURCE_DIR
                                                           "/tests/jobs/programs/deaths.py healthy"};
  for (const Mpi* mpi : {&open_mpi, &mpich}) {
    for (const char* program : {"deaths-fortran1", "deaths-fortran2", "deaths-fortran3"})
      commands.push_back(mpi->launch(3, program, "healthy"));
  }
  for (const std::string& command : commands) {
    const Outcome outcome = workspace.run("", command, "--hang-timeout 20");
    EXPECT_EQ(outcome.status, 0) << command;
    EXPECT_EQ(outcome.out + outcome.err, "sum 3\n");
  }
  EXPECT_THAT(workspace.files(), IsEmpty());
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
}

}  // namespace
}  // namespace inquest::jobs
