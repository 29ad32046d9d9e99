// The spool, among users with separate IDs.

#include <fmt/format.h>

#include "tests/slurm/site.h"

namespace inquest::jobs {
namespace {

using testing::HasSubstr;
using testing::Not;

class Spool : public testing::Test {
 protected:
  void SetUp() override { home_.must("root", "install -d -m 3773 -g support spool"); }

  // Returns what the crash printed.
  std::string crash(const std::string& job, const std::string& before = "",
                    const std::string& user = "owner") {
    return home_
        .as(user,
            fmt::format(
                "export INQUEST_SPOOL=$PWD/spool SLURM_JOB_ID={}\n{}\nLD_PRELOAD={}/lib/libinquest.so {}",
                job, before, installation(), kCrash))
        .err;
  }

  // With the owner's ID as "U".
  std::string listing(const std::string& format = "%P") {
    return home_.must("root", "find spool -mindepth 1 -printf '" + format + "\\n' | sed s/61001/U/ | sort");
  }

  bool can_read(const std::string& user) {
    return home_.as(user, "inquest analyze spool/61001/inquest-9001").status == 0;
  }

  long kilobytes() { return std::stol(home_.must("root", "du -sb spool/61001")) / 1000; }

  Home home_;
};

TEST_F(Spool, TheOwnerAndTheSupportGroupReadACaseWhateverTheUmask) {
  for (const char* mask : {"000", "077", "777"}) {
    home_.must("root", "rm -rf spool/*");
    crash("9001", std::string("umask ") + mask);
    EXPECT_EQ(listing("%P %m %u:%g"),
              "U 2750 owner:support\nU/inquest-9001 2750 owner:support\n"
              "U/inquest-9001/head.sqlite 640 owner:support\n");
  }
  EXPECT_TRUE(can_read("owner"));
  EXPECT_TRUE(can_read("staff"));
  EXPECT_FALSE(can_read("other"));
  EXPECT_THAT(home_.must("staff", "inquest triage spool/*"), HasSubstr("inquest-9001"));
  EXPECT_NE(home_.as("other", "ls spool").status, 0);
  for (const char* user : {"other", "staff"}) {
    EXPECT_NE(home_
                  .as(user,
                      "mv spool/61001 spool/x || rm spool/61001/inquest-9001/head.sqlite || "
                      "touch spool/61001/inquest-9001/x.log")
                  .status,
              0)
        << user;
  }
}

TEST_F(Spool, WithoutItsGroupBitACaseIsNotGivenToTheOwnersGroup) {
  home_.must("root", "chmod g-s spool");
  crash("9001");
  EXPECT_TRUE(can_read("owner"));
  EXPECT_FALSE(can_read("other"));
}

TEST_F(Spool, ACaseGoesAroundWhatAnotherUserPlanted) {
  home_.must("owner", "mkdir mine");
  home_.must(
      "other",
      "umask 0; mkdir -p spool/61001/inquest-9001 && ln -s ../mine spool/61001.1 && touch spool/61001.2");
  EXPECT_THAT(crash("9001"),
              HasSubstr("inquest analyze " + home_.path().string() + "/spool/61001.3/inquest-9001\n"));
  EXPECT_EQ(listing(), "U\nU.1\nU.2\nU.3\nU.3/inquest-9001\nU.3/inquest-9001/head.sqlite\nU/inquest-9001\n");
  EXPECT_EQ(home_.must("owner", "ls mine"), "");
  for (const char* user : {"owner", "staff"})
    EXPECT_THAT(home_.must(user, "INQUEST_SPOOL=$PWD/spool inquest analyze --job 9001"),
                HasSubstr("SIGSEGV"));
}

TEST_F(Spool, NothingIsWrittenWhereItWouldNotBeSafe) {
  const std::vector<std::pair<std::string, std::string>> flaws = {
      {"chmod -t spool", "lacks the sticky bit"},
      {"chown other spool", "the spool belongs to another user"},
      {"install -d -m 777 -o other spool/61001{,.{1..8}}", "another user has taken"},
      {"rmdir spool", "No such file"}};
  for (const auto& [flaw, message] : flaws) {
    home_.must("root", "rm -rf spool; install -d -m 3773 -g support spool; " + flaw);
    const std::string said = crash("9001");
    EXPECT_THAT(said, HasSubstr("was not recorded"));
    EXPECT_THAT(said, HasSubstr(message));
    EXPECT_EQ(home_.must("root", "find . -user owner -path './*'"), "") << flaw;
  }
}

TEST_F(Spool, OldCasesGoAndNothingElse) {
  crash("9001");
  crash("9002");
  crash("9003", "", "other");
  home_.must("owner",
             "mkdir mine spool/61001/kept; touch mine/file; ln -s $PWD/mine spool/61001/inquest-9001/link");
  home_.must("root",
             "touch -d '15 days ago' spool/*/{inquest-9001,inquest-9003,kept} -c; "
             "touch -d '13 days ago' spool/*/inquest-9002");
  EXPECT_THAT(crash("9003", "export INQUEST_SPOOL_DAYS=9w INQUEST_SPOOL_MB=0.001G"),
              HasSubstr("INQUEST_SPOOL_DAYS is not a plain number above 0, so it removes no case\ninquest: "
                        "INQUEST_SPOOL_MB is not"));
  EXPECT_THAT(listing(), HasSubstr("U/inquest-9001"));
  home_.must("root", "rm -r spool/61001/inquest-9003");
  EXPECT_THAT(crash("9004"), Not(HasSubstr("plain number")));
  EXPECT_EQ(home_.must("root", "echo spool/*/* mine/*"),
            "spool/61001/inquest-9002 spool/61001/inquest-9004 spool/61001/kept spool/61002/inquest-9003 "
            "mine/file\n");
  crash("9005", "export INQUEST_SPOOL_DAYS=12");
  EXPECT_THAT(listing(), Not(HasSubstr("9002")));
  // The manual's command for users who have stopped crashing.
  home_.must("root", "eval \"$(sed -n 's|^find /shared/inquest|find spool|p' " SOURCE_DIR "/docs/site.md)\"");
  EXPECT_EQ(home_.must("root", "echo spool/*/*"),
            "spool/61001/inquest-9004 spool/61001/inquest-9005 spool/61001/kept\n");
}

// Each round is a job of its own, or all are one job.
class CrashLoop : public Spool, public testing::WithParamInterface<bool> {};

TEST_P(CrashLoop, StaysWithinTheLimitAndKeepsTheLatestCase) {
  crash("9001");
  const long one = kilobytes();
  const long limit = one * 3;
  for (int round = 2; round < 14; ++round) {
    const std::string job = std::to_string(GetParam() ? 9001 : 9000 + round);
    crash(job,
          fmt::format("export INQUEST_SPOOL_MB={} SLURM_ROUND={}", static_cast<double>(limit) / 1000, round));
    EXPECT_LE(kilobytes(), limit + one) << round;
    EXPECT_EQ(home_.as("owner", fmt::format("grep -rq SLURM_ROUND{} spool/61001", round)).status, 0) << round;
  }
  EXPECT_GT(kilobytes(), limit - one);
}

INSTANTIATE_TEST_SUITE_P(, CrashLoop, testing::Bool());

TEST_F(Spool, AFullDiskIsClearedOfOldCases) {
  home_.must("root", "mount -t tmpfs -o size=2m,mode=3773,gid=61100 spool spool");
  crash("9001");
  home_.must("owner",
             "cd spool/61001; ! cat /dev/zero >inquest-9001/filler && touch -d '15 days ago' inquest-9001");
  crash("9002");
  EXPECT_EQ(listing(), "U\nU/inquest-9002\nU/inquest-9002/head.sqlite\n");
  home_.must("root", "umount -l spool");
}

}  // namespace
}  // namespace inquest::jobs
