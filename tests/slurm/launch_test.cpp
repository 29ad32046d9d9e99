// Jobs that fail by themselves, started in each of Slurm's ways.

#include <fmt/format.h>

#include <csignal>

#include "tests/slurm/site.h"

namespace inquest::jobs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// It is found among the cluster's own processes, by its node's name.
constexpr const char* kKillRecorderOfN3 = R"sh(
    kill_it() {
      for process in /proc/[0-9]*; do
        [[ $(cat $process/comm) == inquest-recorde && $(nsenter -t ${process#/proc/} --uts hostname) == n3 ]] &&
          kill -KILL ${process#/proc/} && return
      done
    }
    await test -e started; await kill_it)sh";

struct FourNodes {
  std::string name;
  std::string srun;
  bool loses_a_recorder;
  std::string verdict;
  int reported;
  std::string slurm_says;  // of the other tasks
};

std::ostream& operator<<(std::ostream& out, const FourNodes& job) {
  return out << job.name;
}

class Srun : public testing::TestWithParam<FourNodes> {};

TEST_P(Srun, NamesTheFirstFailureAndWhereTheOthersStood) {
  const FourNodes& given = GetParam();
  const Home home;
  const std::string job = home.submit("-N 4", "srun " + given.srun);
  if (given.loses_a_recorder) home.must("root", kKillRecorderOfN3);
  home.must("owner", "touch go");
  home.await_end(job);

  const std::string output = home.must("owner", "cat slurm-*.out");
  EXPECT_THAT(output, HasSubstr("n4: task 3: " + given.slurm_says));
  EXPECT_EQ(home.must("owner", "grep -c '^inquest:' slurm-*.out"), "1\n") << output;
  const Json diagnosis = home.diagnose("--job " + job);
  EXPECT_EQ(verdict_of(diagnosis), given.verdict) << diagnosis;
  EXPECT_THAT(diagnosis["findings"][0]["ranks"], ElementsAre(1));
  EXPECT_EQ(diagnosis["nodes"]["reported"], given.reported);
  EXPECT_EQ(diagnosis["nodes"]["expected"], 4);
  EXPECT_THAT(diagnosis["groups"][0]["ranks"], ElementsAre(1));
  EXPECT_EQ(diagnosis["groups"][0]["processes"][0]["host"], "n2");
  const auto holds_rank_3 = [](const Json& group) { return std::ranges::count(group["ranks"], Json(3)) > 0; };
  const auto others = std::find_if(diagnosis["groups"].begin(), diagnosis["groups"].end(), holds_rank_3);
  ASSERT_NE(others, diagnosis["groups"].end());
  EXPECT_THAT((*others)["frames"].dump(), HasSubstr("MPI_Barrier"));
}

// After MPI_Abort, Slurm sends SIGKILL to the whole step. After SIGTERM, a rank starts a new recorder.
INSTANTIATE_TEST_SUITE_P(, Srun,
                         testing::Values(FourNodes{"pmix", "-K --mpi=pmix batch-openmpi segv", false,
                                                   "null-pointer", 4, "Terminated"},
                                         FourNodes{"pmi2_lost_recorder", "-K --mpi=pmi2 batch-mpich segv",
                                                   true, "null-pointer", 4, "Terminated"},
                                         FourNodes{"pmi2_step_killed", "--mpi=pmi2 batch-mpich mpi_abort",
                                                   false, "mpi-abort-called", 4, "Killed"},
                                         FourNodes{"pmix_step_killed_lost_recorder",
                                                   "--mpi=pmix batch-openmpi mpi_abort", true,
                                                   "mpi-abort-called", 3, "Killed"}),
                         testing::PrintToStringParamName());

// Slurm may kill the recorder before it has seen its node's only rank go.
TEST(Sbatch, ARankThatGotSigkillComesBeforeThoseThatSlurmStopped) {
  const Home home;
  const std::string job = home.submit("-N 2", "srun -K --mpi=pmi2 batch-mpich killed");
  home.must("owner", "await test -e started; touch go");
  home.await_end(job);
  home.must("owner", fmt::format("rm -f {}/61001/inquest-{}.0/n2.sqlite", site_spool(), job));
  const Json diagnosis = home.diagnose("--job " + job);
  EXPECT_EQ(verdict_of(diagnosis), "killed") << diagnosis;
  EXPECT_THAT(diagnosis["findings"][0]["ranks"], ElementsAre(1));
}

TEST(Sbatch, AHealthyJobLeavesNothing) {
  const Home home;
  const std::string job = home.submit("-N 2", "srun --mpi=pmix batch-openmpi healthy && echo fine");
  home.await_end(job);
  EXPECT_EQ(home.must("owner", "cat slurm-*.out"), "fine\n");
  EXPECT_THAT(home.cases_of(job), IsEmpty());
  const Json diagnosis = home.diagnose("--job " + job);
  EXPECT_EQ(verdict_of(diagnosis), "");
  EXPECT_THAT(notes_of(diagnosis), HasSubstr("left no case"));
}

constexpr const char* kThreeSteps =
    "touch go; srun -K --mpi=pmi2 batch-mpich segv; srun true; srun --mpi=pmi2 batch-mpich mpi_abort";

TEST(Sbatch, EachStepHasItsOwnCase) {
  const Home home;
  const std::string job = home.submit("-N 1 -n 2", kThreeSteps);
  home.await_end(job);
  EXPECT_THAT(home.cases_of(job), ElementsAre("ID.0", "ID.2"));
  const Json last = home.diagnose("--job " + job);
  EXPECT_EQ(verdict_of(last), "mpi-abort-called");
  EXPECT_THAT(last["findings"].dump(), Not(HasSubstr("egmentation")));
  EXPECT_THAT(notes_of(last), HasSubstr(job + ".0 also left a case"));
  EXPECT_EQ(verdict_of(home.diagnose("--job " + job + ".0")), "null-pointer");
  EXPECT_EQ(verdict_of(home.diagnose("--job " + job + ".1")), "");
  EXPECT_THAT(home.as("owner", "inquest analyze --job " + job + ".9").err, HasSubstr("no such step"));
}

TEST(Sbatch, WithoutASpoolTheCasesAreInTheWorkingDirectory) {
  const Home home;
  const std::string job =
      home.submit(fmt::format("--export=ALL,INQUEST_OFF=1,LD_PRELOAD={}/lib/libinquest.so", installation()),
                  fmt::format("srun {0}; srun sh -c 'kill -ABRT $$'", kCrash));
  home.await_end(job);
  EXPECT_THAT(home.files(), ElementsAre("inquest-" + job, "inquest-" + job + ".1", "slurm-" + job + ".out"));
  const Outcome first = home.as("owner", "cd / && inquest analyze --job " + job + ".0");
  EXPECT_THAT(first.out, HasSubstr("SIGSEGV")) << first.err;
  EXPECT_EQ(home.diagnose("--job " + job)["groups"][0]["signal"], SIGABRT);
}

TEST(Sbatch, InquestRunKeepsItsOwnCaseUnderTheProlog) {
  const Home home;
  const std::string job =
      home.submit("-N 2",
                  "touch go; inquest run -- srun -K --export=NONE --mpi=pmi2 "
                  "/usr/bin/env UCX_TLS=tcp,self UCX_NET_DEVICES=lo $(which batch-mpich) segv");
  home.await_end(job);
  EXPECT_THAT(home.cases_of(job), IsEmpty());
  const Json diagnosis = home.diagnose("--job " + job);
  EXPECT_EQ(verdict_of(diagnosis), "null-pointer") << diagnosis;
  EXPECT_EQ(diagnosis["nodes"]["reported"], 2);
  EXPECT_THAT(notes_of(diagnosis), Not(HasSubstr("slurm-"))) << "that file also holds Inquest's own advice";
}

TEST(Sbatch, TheTasksOfAnArrayAreToldApart) {
  const Home home;
  const std::string job = home.submit(
      "-a 1-3 -o 'a b-%5j.txt'", "case $SLURM_ARRAY_TASK_ID in 2) kill -SEGV $$;; 3) kill -ABRT $$;; esac");
  home.await_end(job);
  EXPECT_THAT(home.cases_of(job), ElementsAre("ID_2", "ID_3"));
  const Json first = home.diagnose("--job " + job);
  EXPECT_EQ(first["groups"][0]["signal"], SIGSEGV);
  EXPECT_THAT(notes_of(first), HasSubstr(job + "_3 also left a case"));
  const Json third = home.diagnose("--job " + job + "_3");
  EXPECT_EQ(third["groups"][0]["signal"], SIGABRT);
  EXPECT_THAT(notes_of(third), HasSubstr(fmt::format("a b-{:0>5}.txt", job)));
  EXPECT_THAT(notes_of(third), Not(HasSubstr("also")));
  const std::string number = home.must("owner", "squeue -h -t all -o %A -j " + job + "_2");
  EXPECT_EQ(home.diagnose("--job " + number)["groups"][0]["signal"], SIGSEGV);
  EXPECT_EQ(verdict_of(home.diagnose("--job " + job + "_1")), "");
}

class Module : public testing::TestWithParam<std::string> {};

TEST_P(Module, SwitchesInquestOnForMpirunInABatchJob) {
  const Home home;
  home.must(
      "owner",
      fmt::format(R"(mkdir -p modules/inquest && ln -s {}/share/modulefiles/inquest/* modules/inquest/1)",
                  installation()));
  const std::string job = home.submit("-N 2 --export=ALL,INQUEST_OFF=1", fmt::format(R"sh(
      eval "$(MODULEPATH=$PWD/modules modulecmd sh load inquest)"
      touch go; mpirun.{0} -np 2 batch-{0} segv)sh",
                                                                                     GetParam()));
  home.await_end(job);
  EXPECT_EQ(home.cases_of(job).size(), 1);
  const Json diagnosis = home.diagnose("--job " + job, "staff");
  EXPECT_EQ(verdict_of(diagnosis), "null-pointer") << diagnosis;
  EXPECT_EQ(diagnosis["nodes"]["reported"], 2);
}

INSTANTIATE_TEST_SUITE_P(, Module, testing::Values("openmpi", "mpich"),
                         [](const auto& mpi) { return mpi.param; });

TEST(ModuleFile, UnloadsWithoutATrace) {
  EXPECT_EQ(
      Home().must("owner", fmt::format(R"sh(export MODULEPATH={}/share/modulefiles LD_PRELOAD=libm.so.6
      for action in load unload; do
        eval "$(modulecmd sh $action inquest)"; echo "$LD_PRELOAD ${{INQUEST_SPOOL-unset}}"
      done)sh",
                                       installation())),
      fmt::format("{}/lib/libinquest.so:libm.so.6 {}\nlibm.so.6 unset\n", installation(), site_spool()));
}

TEST(TaskProlog, KeepsTheJobsOwnSettingsAndAddsTheLibraryOnce) {
  const Home home;
  const std::string job =
      home.submit("--export=PATH,SLURM_CONF,LD_PRELOAD=libm.so.6,INQUEST_SPOOL=/elsewhere",
                  "srun printenv LD_PRELOAD INQUEST_SPOOL");
  home.await_end(job);
  EXPECT_EQ(home.must("owner", "cat slurm-*.out"),
            installation() + "/lib/libinquest.so:libm.so.6\n/elsewhere\n");
}

TEST(TaskProlog, ReadsSettingsAsPeopleSaveThemAndNeverFails) {
  const Home home;
  home.must("owner",
            fmt::format(R"(mkdir lib etc; cp {}/libexec/inquest/task-prolog .; touch lib/libinquest.so
      printf '\357\273\277INQUEST_SPOOL = "/a b"\r\n# INQUEST_DIR=x\nexport INQUEST_SPOOL_MB=5 # small\nPATH=/x\nINQUEST_SPOOL_DAYS=1' \
        >etc/inquest.conf)",
                        installation()));
  EXPECT_EQ(
      home.must("owner", "env -i ./task-prolog"),
      fmt::format(
          "export LD_PRELOAD={}/lib/libinquest.so\nexport INQUEST_SPOOL=/a b\nexport INQUEST_SPOOL_MB=5\n"
          "export INQUEST_SPOOL_DAYS=1\n",
          home.path().string()));
  EXPECT_EQ(home.must("owner", "INQUEST_OFF=1 ./task-prolog"), "");
  EXPECT_EQ(home.must("owner", "rm lib/libinquest.so; ./task-prolog 2>&1"), "");
}

}  // namespace
}  // namespace inquest::jobs
