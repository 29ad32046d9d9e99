// --job, where Slurm has forgotten the job, does not answer, or knows what this cluster cannot bring about.

#include <fmt/format.h>

#include <csignal>

#include "tests/slurm/site.h"

namespace inquest::jobs {
namespace {

using testing::HasSubstr;
using testing::Not;

// Returns the variable under which these scripts stand in for the commands.
std::string stand_ins(const Home& home, const std::string& scontrol, const std::string& sacct) {
  home.must("owner", "mkdir -p bin");
  for (const auto& [name, script] : {std::pair{"scontrol", scontrol}, {"sacct", sacct}})
    home.must("owner", fmt::format("install /dev/stdin bin/{} <<'END'\n#!/bin/sh\n{}\nEND", name, script));
  return fmt::format("PATH={}/bin:$PATH ", home.path().string());
}

constexpr const char* kForgotten = "echo slurm_load_jobs error: Invalid job id specified; exit 1";

TEST(FindJob, FindsTheCaseAndTheOutputAsSlurmForgets) {
  const Home home;
  const std::string job =
      home.submit("-o halo-%j.log", fmt::format("srun {}; cp halo-*.log slurm-$SLURM_JOB_ID.out", kCrash));
  home.await_end(job);
  home.must(
      "owner",
      fmt::format(
          "echo Killed | tee halo-{0}0.log halo-{0}.dat; echo Killed >old-{0}.log; touch -d yesterday old-*",
          job));
  // The accounting learns the particulars of a job some seconds after its start.
  home.must("owner", fmt::format("await sh -c 'sacct -nXP -j {} -o WorkDir | grep -q /'", job));
  const std::string folder = home.path().string();
  const std::string analyze = "inquest analyze --job " + job;
  const std::string the_case = fmt::format("read {}/61001/inquest-{}.0, ", site_spool(), job);

  EXPECT_THAT(
      home.as("staff", "cd /; " + analyze).err,
      HasSubstr(fmt::format("{}{}/halo-{}.log, Slurm's account (COMPLETED)\n", the_case, folder, job)));
  EXPECT_THAT(
      home.as("staff", "cd /; " + stand_ins(home, kForgotten, "exec /usr/bin/sacct \"$@\"") + analyze).err,
      HasSubstr(fmt::format("{0}{1}/halo-{2}.log, {1}/slurm-{2}.out, Slurm's", the_case, folder, job)));

  const Outcome hung = home.as(
      "staff", "cd /; INQUEST_PROBE_TIMEOUT=0.2 " + stand_ins(home, "sleep 999", "sleep 999") + analyze);
  EXPECT_THAT(hung.out, HasSubstr("SIGSEGV"));
  EXPECT_THAT(hung.err, HasSubstr(fmt::format("{}{}/slurm-{}.out\n", the_case, folder, job)));
  EXPECT_THAT(hung.err, HasSubstr("sacct did not answer in time; scontrol did not answer in time"));

  const Outcome stranger = home.as("other", analyze);
  EXPECT_THAT(stranger.err, HasSubstr("61001 is not yours to read"));
  EXPECT_THAT(stranger.out, Not(HasSubstr("kill (")));
}

TEST(FindJob, StaffAreNotLedToWhatIsNotTheOwners) {
  const Home home;
  const std::string job = home.submit("", kCrash);
  home.await_end(job);
  home.must("root", "install -m 600 -o staff /dev/stdin secret <<<'Segmentation fault in the secret'");
  home.must(
      "other",
      fmt::format(
          "SLURM_JOB_ID={} INQUEST_SPOOL={} LD_PRELOAD={}/lib/libinquest.so sh -c 'kill -ABRT $$'; true", job,
          site_spool(), installation()));
  home.must("owner", "ln -sf secret slurm-" + job + ".out");
  const Json diagnosis = home.diagnose("--job " + job, "staff");
  EXPECT_EQ(diagnosis["groups"][0]["signal"], SIGSEGV);
  EXPECT_THAT(notes_of(diagnosis), HasSubstr(".out was left out: it belongs to another user"));

  const Outcome unsure =
      home.as("staff", stand_ins(home, kForgotten, "exit 1") + "inquest analyze --job " + job);
  EXPECT_EQ(unsure.status, 2);
  EXPECT_THAT(unsure.err, HasSubstr("are of different users"));

  home.must("owner", fmt::format("ln -s $PWD/secret {}/61001/inquest-{}/x.log", site_spool(), job));
  const Json linked = home.diagnose("--job " + job, "staff");
  EXPECT_THAT(notes_of(linked), HasSubstr("it holds a link"));
  EXPECT_THAT(linked.dump(), Not(HasSubstr("in the secret")));
}

TEST(FindJob, SaysWhyItFoundNothing) {
  const Home home;
  // A case that is named after a pid.
  home.must("owner",
            fmt::format("INQUEST_DIR=inquest-9100 LD_PRELOAD={}/lib/libinquest.so {}; test -d inquest-9100",
                        installation(), kCrash));
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"--job 9100", "no case or output of it is in " + site_spool() + " or in this folder; scontrol said: "},
      {"--job '1; reboot'", "this is no job ID"},
      {"--job=--help", "this is no job ID"},
      {"", "INPUT or --job is required"}};
  for (const auto& [arguments, message] : refusals) {
    const Outcome outcome = home.as("owner", "inquest analyze " + arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

// Only Slurm's cgroup plug-ins bring this state about.
TEST(FindJob, OutOfMemoryExplainsOnlyTheStepThatRanOutOfIt) {
  const Home home;
  const std::string path = stand_ins(home, kForgotten, R"(cat <<EOF
9200|9200|OUT_OF_MEMORY|0:125|00:10:00|1000|1600|01:00:00|61001|$PWD
9200.batch|9200.batch|FAILED|1:0|00:10:00|1000|1600|||
9200.0|9200.0|OUT_OF_MEMORY|0:125|00:05:00|1000|1300|||
9200.1|9200.1|FAILED|1:0|00:05:00|1300|1600|||
EOF)");
  const auto verdict = [&](const std::string& id) {
    return verdict_of(Json::parse(home.must("owner", path + "inquest analyze --format json --job " + id)));
  };
  EXPECT_EQ(verdict("9200"), "slurm-memory-limit");
  EXPECT_EQ(verdict("9200.0"), "slurm-memory-limit");
  EXPECT_EQ(verdict("9200.1"), "");
}

}  // namespace
}  // namespace inquest::jobs
