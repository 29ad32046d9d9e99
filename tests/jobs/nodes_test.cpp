// Real jobs on four nodes whose clocks differ.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>

#include "tests/jobs/cluster.h"

namespace inquest::jobs {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::vector<Mpi> named(std::initializer_list<std::string_view> names) {
  std::vector<Mpi> chosen = mpis();
  std::erase_if(chosen, [&](const Mpi& mpi) { return std::ranges::count(names, mpi.name) == 0; });
  return chosen;
}

class Nodes : public ::testing::TestWithParam<Mpi> {
 protected:
  void SetUp() override {
    if (!Cluster::obstacle().empty()) GTEST_SKIP() << Cluster::obstacle();
  }

  Cluster cluster_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Launchers, Nodes,
                         ::testing::ValuesIn(named({"debian_openmpi", "openmpi5", "debian_mpich"})),
                         ::testing::PrintToStringParamName());

TEST_P(Nodes, RemoteRanksGetTheAgentBesideTheUsersVariables) {
  std::ofstream(cluster_.path() / "show")
      << "echo $LD_PRELOAD $MINE $INQUEST_PROBE_TIMEOUT ${INQUEST_DIR##*/}\n";
  const std::string launcher = cluster_.launcher();
  const std::vector<std::string> lines =
      GetParam().open_mpi()
          ? std::vector{launcher + " -x MINE -np 1 sh show : -x MINE -x LD_PRELOAD=libm.so.6 -np 1 sh show",
                        "sh -c '" + launcher + " --mca mca_base_env_list MINE -np 2 sh show'",
                        "env OMPI_MCA_mca_base_env_list=MINE " + launcher + " -np 2 sh show"}
          : std::vector{launcher + " -np 1 sh show : -env LD_PRELOAD libm.so.6 -np 1 sh show",
                        "sh -c '" + launcher + " -genvlist MINE,LD_PRELOAD,PATH -np 2 sh show'"};
  const std::string expected = built("lib/libinquest.so") + ":libm.so.6 kept 7 n=2\n";
  for (const std::string& line : lines) {
    const Outcome outcome = cluster_.on_login(
        "MINE=kept INQUEST_PROBE_TIMEOUT=7 LD_PRELOAD=libm.so.6 inquest run -o n=2 -- " + line);
    EXPECT_EQ(outcome.out, expected + expected) << line << outcome.err;
    EXPECT_EQ(outcome.status, 0) << line;
  }
}

// No recorder outlives its launcher's daemon, so the other nodes must have recorded by then.
TEST_P(Nodes, ACrashIsRecordedOnEveryNodeBeforeTheStepIsKilled) {
  for (const int node : {1, 2, 3, 4}) cluster_.confine(node);
  const Outcome outcome = cluster_.on_login("inquest run -o case -- " + cluster_.deaths("segv"));
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("Rank 1 of 4 crashed"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("INQUEST_DIR")));
  EXPECT_EQ(cluster_.shell("ls -A case").out,
            "node1.sqlite\nnode2.sqlite\nnode3.sqlite\nnode4.sqlite\noutput.log\n");

  const Json diagnosis = cluster_.analyze();
  EXPECT_THAT(outcome.err, HasSubstr("\n4 of 4 nodes reported\n"));
  EXPECT_THAT(diagnosis["nodes"]["odd"], IsEmpty());
  const Json& groups = diagnosis["groups"];
  ASSERT_EQ(groups.size(), 2) << cluster_.shell("inquest analyze --full case").out;
  EXPECT_EQ(groups[0]["processes"][0]["host"], "node2");
  EXPECT_TRUE(has_frame_at(groups[0]["frames"], "deaths.cpp", line_of("deaths.cpp", "crash")));
  EXPECT_EQ(groups[1]["state"], "waiting");
  EXPECT_THAT(groups[1]["ranks"], ElementsAre(0, 2, 3));
  EXPECT_TRUE(has_frame_at(groups[1]["frames"], "deaths.cpp", line_of("deaths.cpp", "barrier")));
  EXPECT_THAT(cluster_.leftover_processes(), IsEmpty());
}

// Ends a node's recorder, and keeps its ranks from starting another, once the job is under way.
constexpr const char* kKillRecorder = R"sh(
  (until [[ -e started ]]; do sleep 0.05; done
   mount --bind /dev/null RECORDER
   for process in /proc/[0-9]*; do
     [[ $(cat $process/comm) == inquest-recorde && $process/ns/uts -ef /proc/self/ns/uts ]] && kill -KILL ${process#/proc/}
   done
   touch go) >/dev/null 2>&1 &)sh";

// Rank 1 of `slow` prints a line and waits for the file go.
constexpr const char* kNoteStart = " > >(read -r && touch started; cat >/dev/null)";

TEST_P(Nodes, ANodeWhoseRecorderWasKilledIsNamedButNotBlamed) {
  std::string commands = kKillRecorder;
  commands.replace(commands.find("RECORDER"), 8, built("bin/inquest-recorder"));
  cluster_.prepare(3, commands);
  const Outcome outcome =
      cluster_.on_login("inquest run -o case -- " + cluster_.deaths("slow_segv") + kNoteStart);
  EXPECT_THAT(outcome.err, HasSubstr("Rank 1 of 4 crashed: the program used a null pointer"));
  EXPECT_THAT(outcome.err, HasSubstr("3 of 4 nodes reported; silent: node3 (rank 2)"));
  const Json diagnosis = cluster_.analyze();
  EXPECT_THAT(diagnosis["nodes"]["silent"], ElementsAre("node3"));
  EXPECT_THAT(diagnosis["findings"].dump(), Not(HasSubstr("node-silent")));
}

// Node2's clock is hours ahead, so by the clocks its rank ended last.
TEST_P(Nodes, TheRankThatWasKilledIsFoundFirstAlthoughClocksDiffer) {
  const Outcome outcome = cluster_.on_login("inquest run -o case -- " + cluster_.deaths("killed"));
  EXPECT_THAT(outcome.err, HasSubstr("Rank 1 of 4 was killed"));
  const Json diagnosis = cluster_.analyze();
  EXPECT_EQ(diagnosis["nodes"]["reported"], 4);
  EXPECT_THAT(diagnosis["groups"][0]["ranks"], ElementsAre(1));
  const auto time_on = [&](const char* node) {
    return std::stoll(
        cluster_.shell(fmt::format("sqlite3 case/{}.sqlite 'SELECT time / 1000000000 FROM process'", node))
            .out);
  };
  // Five hours, but libfaketime now and then leaves one of the two times as it is.
  EXPECT_GT(time_on("node2") - time_on("node1"), 3600);
}

// What does not depend on the launcher is run under the one that starts fastest.
class OneLauncher : public ::testing::Test {
 protected:
  explicit OneLauncher(std::string_view mpi = "debian_mpich")
      : chosen_(named({mpi})), cluster_(chosen_.empty() ? mpis()[0] : chosen_[0]) {}

  void SetUp() override {
    if (!Cluster::obstacle().empty() || chosen_.empty()) GTEST_SKIP() << Cluster::obstacle();
  }

  std::vector<Mpi> chosen_;
  Cluster cluster_;
};

TEST_F(OneLauncher, ANodeThatDiesIsTheLikelyCauseInEveryFormat) {
  cluster_.confine(3);
  const Outcome outcome = cluster_.on_login("inquest run -o case -- " + cluster_.deaths("slow") +
                                            " > >(read -r && kill -KILL $(cat .step-node3); cat >/dev/null)");
  EXPECT_THAT(outcome.err, HasSubstr("A node went silent"));
  EXPECT_THAT(outcome.err, HasSubstr("sbatch --exclude=node3 "));
  EXPECT_EQ(verdict_of(cluster_.analyze()), "node-silent");

  ASSERT_EQ(cluster_.shell("inquest report -o shared.zip case").status, 0);
  for (const char* arguments : {"--format markdown case", "--format html case", "shared.zip"}) {
    const std::string report = cluster_.shell(std::string("inquest analyze ") + arguments).out;
    EXPECT_THAT(report, HasSubstr("3 of 4 nodes reported; silent: ")) << arguments;
    EXPECT_THAT(report, HasSubstr("A node went silent")) << arguments;
    EXPECT_THAT(report, Not(HasSubstr("Before redaction"))) << arguments;
  }
}

TEST_F(OneLauncher, FilesCopiedFromLocalDisksMakeACaseThatShowsTheOddNode) {
  for (const int node : {1, 2, 3, 4}) {
    cluster_.prepare(node, R"(mkdir -p local disk-$2; mount --bind disk-$2 local
      mkdir /dev/shm/bin; PATH=/dev/shm/bin:$PATH; driver=580.178.04; ulimit -S -n 1000; export CUDA_VISIBLE_DEVICES=0,1)");
  }
  cluster_.prepare(2, "driver=550.54.15; ulimit -S -n 700");
  cluster_.prepare(3, "cp /usr/lib/*/libresolv.so.2 local/libsite.so; CUDA_VISIBLE_DEVICES=0,0");
  for (const int node : {1, 2, 3, 4}) {
    cluster_.prepare(node, R"(printf '#!/bin/sh\nsed s/580.178.04/%s/ %s\n' $driver )" SOURCE_DIR
                           R"(/tests/analyzer/read/state/samples/nvidia-smi-q.xml >/dev/shm/bin/nvidia-smi
      chmod +x /dev/shm/bin/nvidia-smi; cp -n /usr/lib/*/libutil.so.1 local/libsite.so)");
  }
  const Outcome outcome = cluster_.on_login(fmt::format(
      "{} -genvnone -genv INQUEST_DIR $PWD/local/case -genv LD_PRELOAD $AGENT:local/libsite.so -np 4 {} segv",
      cluster_.launcher(), built("tests/programs/deaths-mpich")));
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(cluster_.leftover_processes(), IsEmpty());
  const std::string text =
      unwrapped(cluster_.shell("mkdir case; cp disk-*/case/* case; inquest analyze case").out);
  EXPECT_THAT(text, HasSubstr("Rank 1 of 4 crashed"));
  EXPECT_THAT(text, HasSubstr("4 of 4 nodes reported"));
  EXPECT_THAT(
      text,
      HasSubstr(
          "node2, which failed first, differs in NVIDIA driver: 550.54.15, where 3 nodes have 580.178.04"));
  EXPECT_THAT(text, HasSubstr("differs in limit on open files: 700, where 3 nodes have 1000"));
  EXPECT_THAT(text, HasSubstr("node3 differs in CUDA_VISIBLE_DEVICES: 0,0, where 3 nodes have 0,1"));
  EXPECT_THAT(text, HasSubstr("node3 differs in libsite.so"));
  EXPECT_EQ(cluster_.analyze()["nodes"]["odd"].size(), 4);
  EXPECT_THAT(cluster_.shell("inquest analyze --format markdown case").out,
              HasSubstr("differs in NVIDIA driver"));
}

TEST_F(OneLauncher, AHangNamesThePortThatWentDown) {
  // UCX finds its devices in /sys/class/net.
  cluster_.prepare(
      3, R"(cp -a /sys/class/net /dev/shm; mount -t tmpfs none /sys/class; cp -a /dev/shm/net /sys/class
    port=/sys/class/infiniband/mlx5_0/ports/1
    mkdir -p $port; echo '4: ACTIVE' >$port/state
    (until [[ -e started ]]; do sleep 0.05; done; echo '1: DOWN' >$port/state) >/dev/null 2>&1 &)");
  const Outcome outcome =
      cluster_.on_login("inquest run -o case --hang-timeout 2 -- " + cluster_.deaths("slow") + kNoteStart);
  const Json diagnosis = cluster_.analyze();
  EXPECT_EQ(diagnosis["nodes"]["reported"], 4) << outcome.err;
  EXPECT_EQ(diagnosis["facts"]["record.reason"], "hang") << outcome.err;
  EXPECT_THAT(diagnosis["findings"].dump(), HasSubstr("mlx5_0 port 1 on node3 went down during the job"));
  EXPECT_THAT(cluster_.leftover_processes(), IsEmpty());
  EXPECT_EQ(cluster_.shell("ls -A case | grep -c '^[.]'").out, "0\n");
}

TEST_F(OneLauncher, MpichsOwnHangInFinalizeIsNotBlamedOnTheProgram) {
  if (cluster_.shell("mpichversion | grep -cE 'Version:.*4[.]0|Device:.*ucx'").out != "2\n")
    GTEST_SKIP() << "only MPICH 4.0 with UCX is known to hang";
  const Outcome outcome =
      cluster_.on_login("inquest run -o case --hang-timeout 4 -- " + cluster_.deaths("late_finalize"));
  EXPECT_EQ(verdict_of(cluster_.analyze()), "mpich-finalize-hangs") << outcome.err;
}

// For jobs that must end well, which under that MPICH is a matter of luck.
class Finishing : public OneLauncher {
 protected:
  Finishing() : OneLauncher("debian_openmpi") {}
};

// On node2 the rank gets something done ten times a second. Node1's sits in a barrier meanwhile.
TEST_F(Finishing, OnlyANodeThatWaitsLooksAtTheSharedFileSystem) {
  for (const int node : {1, 2})
    cluster_.prepare(node, R"(set -- "$1" "$2" strace -f --seccomp-bpf -e trace=%file -o trace-$2 "${@:3}")");
  const Outcome outcome = cluster_.on_login("inquest run -o shared/case -- " + cluster_.deaths("busy"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto looks = [&](const char* node) {
    return std::stoi(
        cluster_.shell(fmt::format(R"(grep -v execve trace-{} | grep -c '/shared/case[/"]')", node)).out);
  };
  EXPECT_GT(looks("node1"), 0);
  EXPECT_EQ(looks("node2"), 0);
  EXPECT_FALSE(std::filesystem::exists(cluster_.path() / "shared"));
}

}  // namespace
}  // namespace inquest::jobs
