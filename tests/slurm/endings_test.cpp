// Jobs that Slurm ends.

#include <fmt/format.h>

#include <optional>

#include "tests/slurm/site.h"

namespace inquest::jobs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Without output, so that only the scheduler can say how the job ended.
std::string start_idle(const Home& home, const std::string& options) {
  std::string job = home.submit("-o /dev/null " + options, "srun --mpi=pmi2 batch-mpich idle");
  home.must("owner", "await test -e started");
  return job;
}

TEST(Ending, Scancel) {
  const Home home;
  const std::string job = start_idle(home, "-N 2");
  home.must("owner", "scancel " + job);
  home.await_end(job);
  const Json diagnosis = home.diagnose("--job " + job);
  EXPECT_EQ(verdict_of(diagnosis), "job-cancelled") << diagnosis;
  EXPECT_THAT(diagnosis["findings"][0]["evidence"].dump(), HasSubstr("CANCELLED by its owner"));
  EXPECT_EQ(diagnosis["nodes"]["reported"], 2);
  EXPECT_THAT(diagnosis["groups"][0]["frames"].dump(), HasSubstr("sleep_for_good"));

  home.must("owner", "inquest report -o report.zip --job " + job);
  EXPECT_EQ(verdict_of(home.diagnose("report.zip")), "job-cancelled");
  EXPECT_THAT(home.must("owner", "inquest analyze --format markdown --job " + job),
              HasSubstr("State CANCELLED"));
}

TEST(Ending, RequeueKeepsTheCaseOfEachAttempt) {
  const Home home;
  const std::string job = home.submit("-N 1 -n 2 --open-mode=append", R"(touch go
      if [ -z "$SLURM_RESTART_COUNT" ]; then scenario=idle; else scenario=mpi_abort; fi
      srun --mpi=pmi2 batch-mpich $scenario)");
  home.must("root", fmt::format(R"sh(await test -e started; scontrol requeue {0}
      waits() {{ [[ $(squeue -h -j {0} -o %T) == PENDING && $(sacct -nDXP -j {0} -o State) == REQUEUED* ]]; }}; await waits)sh",
                                job));
  EXPECT_EQ(verdict_of(home.diagnose("--job " + job)), "preempted");

  home.must("root", "scontrol update StartTime=now JobId=" + job);
  home.await_end(job);
  EXPECT_THAT(home.cases_of(job), ElementsAre("ID.0", "ID.0-r1"));
  const Json diagnosis = home.diagnose("--job " + job);
  EXPECT_EQ(verdict_of(diagnosis), "mpi-abort-called") << diagnosis;
  EXPECT_THAT(diagnosis["findings"].dump(), Not(HasSubstr("preempted")));
  EXPECT_THAT(notes_of(diagnosis), HasSubstr("it also holds an earlier attempt"));
  EXPECT_THAT(notes_of(diagnosis), HasSubstr(job + ".0 also left a case"));
}

TEST(Ending, Preemption) {
  const Home home;
  const std::string job = start_idle(home, "-w n4 --exclusive");
  home.must("other", "srun -p urgent -w n4 --exclusive true");
  home.await_end(job);
  const Json diagnosis = home.diagnose("--job " + job);
  EXPECT_EQ(verdict_of(diagnosis), "preempted") << diagnosis;
  EXPECT_EQ(diagnosis["findings"][0]["confidence"], "confirmed");
}

TEST(Ending, NodeFailure) {
  const Home home;
  const std::string job = start_idle(home, "-w n3,n4 --no-requeue");
  home.must("root", "scontrol update NodeName=n4 State=DOWN Reason=test");
  home.must("root", fmt::format("await sh -c 'sacct -nX -j {} -o State | grep -q NODE_FAIL'", job));
  const Json diagnosis = home.diagnose("--job " + job);
  home.must("root", "scontrol update NodeName=n4 State=RESUME");
  EXPECT_EQ(verdict_of(diagnosis), "node-failed") << diagnosis;
  EXPECT_EQ(diagnosis["findings"][0]["confidence"], "confirmed");
}

// Slurm looks at time limits twice a minute, so these jobs wait for theirs while the other tests run.
class LateJobs : public testing::Environment {
 public:
  struct Job {
    explicit Job(const std::string& script) : id(home.submit("-t 1 -w n1 -n 2 -o /dev/null", script)) {}

    Home home;
    std::string id;
  };

  void SetUp() override {
    idle.emplace("srun --mpi=pmi2 batch-mpich idle");
    crashed.emplace("srun --mpi=pmi2 batch-mpich crash_while_idle");
    went_on.emplace(fmt::format("srun -n 1 {}; touch started; sleep 999", kCrash));
    for (const auto* job : {&*idle, &*crashed, &*went_on})
      job->home.must("root", "await test -e started; scontrol update EndTime=now+5 JobId=" + job->id);
  }

  void TearDown() override {
    for (auto* job : {&idle, &crashed, &went_on}) job->reset();
  }

  static Json diagnose(const std::optional<Job>& job) {
    if (!job) throw std::logic_error("the job was not submitted");
    job->home.await_end(job->id);
    return job->home.diagnose("--job " + job->id);
  }

  std::optional<Job> idle, crashed, went_on;
};

const auto* const late = static_cast<LateJobs*>(testing::AddGlobalTestEnvironment(new LateJobs));

TEST(TimeLimit, IsTheCauseIfNoRankHadFailed) {
  const Json diagnosis = LateJobs::diagnose(late->idle);
  EXPECT_EQ(verdict_of(diagnosis), "wall-time-exceeded") << diagnosis;
  EXPECT_THAT(diagnosis["groups"][0]["frames"].dump(), HasSubstr("sleep_for_good"));
}

TEST(TimeLimit, IsFalloutIfTheOthersWaitedForADeadRank) {
  const Json diagnosis = LateJobs::diagnose(late->crashed);
  EXPECT_EQ(verdict_of(diagnosis), "null-pointer") << diagnosis;
  EXPECT_THAT(diagnosis["findings"].dump(), HasSubstr("time-ran-out-after-crash"));
  EXPECT_THAT(diagnosis["findings"].dump(), Not(HasSubstr("wall-time-exceeded")));
}

TEST(TimeLimit, IsNotBlamedOnAStepThatWasLongOver) {
  const Json diagnosis = LateJobs::diagnose(late->went_on);
  EXPECT_THAT(diagnosis["findings"].dump(), Not(HasSubstr("time-limit")));
  EXPECT_THAT(notes_of(diagnosis), HasSubstr("the job went on after this step, and ended as TIMEOUT"));
}

}  // namespace
}  // namespace inquest::jobs
