// Real two-rank jobs under --check and --gpu-dump.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/jobs/job.h"

namespace inquest::jobs {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string place(const std::string& marker) {
  return fmt::format("checks.cu:{}", line_of("checks.cu", marker));
}

Outcome run(const Workspace& workspace, const Mpi& mpi, const std::string& scenario,
            const std::string& option, const std::string& variables = "") {
  return workspace.run(mpi.variables + " OMPI_MCA_odls_base_sigkill_timeout=0 " + variables,
                       mpi.launch(2, on_real_gpu() ? "checks-gpu" : "checks", scenario), option);
}

struct Fault {
  std::string scenario;
  std::string verdict;  // empty for a GPU buffer that this MPI cannot take
  std::string marker;
  std::string words = {};  // that come before a second place
  std::string second_marker = {};
  bool differs_by_mpi = false;
};

std::ostream& operator<<(std::ostream& out, const Fault& fault) {
  return out << fault.scenario;
}

const std::vector<Fault> kFaults = {
    {"device", "", "send", "allocated at", "malloc", true},
    {"device_persistent", "", "persistent"},
    {"freed", "buffer-freed", "send", "freed at", "free"},
    {"freed_pool", "buffer-freed", "send", "freed at", "pool-free"},
    {"freed_host", "buffer-freed", "send", "freed at", "host-free"},
    {"overrun", "buffer-overrun", "send", "allocated at", "malloc"},
    {"overrun_host", "buffer-overrun", "send", "allocated at", "vector"},
    {"overrun_collective", "buffer-overrun", "allgather"},
    {"in_use", "buffer-freed-under-request", "receive", "it is freed at", "early-free"},
    {"in_use_host", "buffer-freed-under-request", "receive", "it is freed at", "early-delete"},
    {"overlap", "receives-overlap", "overlap", "an open MPI_Irecv at", "receive", true},
};

std::vector<std::tuple<Mpi, Fault>> faults_by_mpi() {
  std::vector<std::tuple<Mpi, Fault>> all;
  for (const Mpi& mpi : mpis()) {
    for (const Fault& fault : kFaults) {
      if (mpi.from_debian() || fault.differs_by_mpi || on_real_gpu()) all.emplace_back(mpi, fault);
    }
  }
  return all;
}

class CheckStops : public ::testing::TestWithParam<std::tuple<Mpi, Fault>> {};

TEST_P(CheckStops, AtTheFaultyLine) {
  const auto& [mpi, fault] = GetParam();
  const Workspace workspace;
  const Outcome outcome = run(workspace, mpi, fault.scenario, "--check");
  const std::string text = unwrapped(outcome.err);
  SCOPED_TRACE(outcome.err);
  ASSERT_NE(outcome.status, 0);
  const Json diagnosis = workspace.analyze();
  ASSERT_EQ(verdict_of(diagnosis), fault.verdict.empty() ? mpi.verdict_on_device_memory() : fault.verdict);
  EXPECT_EQ(diagnosis["findings"][0]["confidence"], "confirmed");
  EXPECT_THAT(text, HasSubstr(place(fault.marker) + " MPI_"));
  if (!fault.words.empty()) {
    EXPECT_THAT(text, HasSubstr(fault.words + " " + place(fault.second_marker)));
  }
  // MPICH's library for the MPI-5 ABI cannot be asked about CUDA, so that job is left to crash.
  if (mpi.programs == "abi" && fault.verdict.empty()) return;
  EXPECT_EQ(diagnosis["groups"][0]["signal"], SIGABRT);
  EXPECT_TRUE(diagnosis["facts"].contains("check.stopped"));
}

INSTANTIATE_TEST_SUITE_P(All, CheckStops, ::testing::ValuesIn(faults_by_mpi()), [](const auto& test) {
  return std::get<0>(test.param).name + "_" + std::get<1>(test.param).scenario;
});

class CheckedJob : public ::testing::TestWithParam<Mpi> {
 protected:
  void expect_one_warning_a_rank(const Outcome& outcome) const {
    EXPECT_EQ(outcome.status, 0);
    for (const int rank : {0, 1}) {
      const std::string warning =
          fmt::format("MPI_Isend at {} in rank {} sends a buffer while slow_fill(float*) is still running",
                      place("send"), rank);
      EXPECT_THAT(outcome.err, HasSubstr(warning));
      EXPECT_EQ(outcome.err.find(warning), outcome.err.rfind(warning));
    }
    EXPECT_THAT(workspace.files(), IsEmpty());
  }

  const Workspace workspace;
};

TEST_P(CheckedJob, CorrectCodeIsLeftAlone) {
  const Outcome outcome = run(workspace, GetParam(), "correct", "--check --gpu-dump");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_THAT(outcome.err, Not(HasSubstr("inquest")));
  EXPECT_THAT(workspace.files(), IsEmpty());
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
}

TEST_P(CheckedJob, RaceIsAWarning) {
  expect_one_warning_a_rank(run(workspace, GetParam(), "race", "--check"));
  if (on_real_gpu() && GetParam().built_with_cuda) {
    expect_one_warning_a_rank(
        run(workspace, GetParam(), "race_on_device", "--check", "OMPI_MCA_opal_cuda_support=1"));
  }
}

TEST_P(CheckedJob, RaceIsInTheCaseOfAJobThatFails) {
  if (!GetParam().from_debian()) GTEST_SKIP() << "it is the same under every MPI";
  const Outcome outcome = run(workspace, GetParam(), "race_then_crash", "--check");
  const Json findings = workspace.analyze()["findings"];
  const auto race = std::ranges::find(findings, "buffer-sent-during-gpu-work", [](const Json& finding) {
    return finding["signature"].get<std::string>();
  });
  ASSERT_NE(race, findings.end()) << outcome.err;
  EXPECT_EQ((*race)["confidence"], "possible");
  EXPECT_THAT((*race)["evidence"][0]["text"], HasSubstr("slow_fill(float*)"));
}

// The stand-in driver writes a real dump, of another program.
TEST_P(CheckedJob, GpuDumpNamesTheKernelsLine) {
  if (!GetParam().from_debian() && !on_real_gpu()) GTEST_SKIP() << "it is the same under every MPI";
  const Outcome outcome = run(workspace, GetParam(), "stray_write", "--gpu-dump");
  const std::string text = unwrapped(outcome.err);
  ASSERT_NE(outcome.status, 0) << text;
  const Json diagnosis = workspace.analyze();
  ASSERT_EQ(verdict_of(diagnosis), "kernel-illegal-address") << text;
  EXPECT_EQ(diagnosis["findings"][0]["ranks"], Json::array({1}));
  EXPECT_THAT(text,
              HasSubstr(on_real_gpu()
                            ? fmt::format("{} store(float*, long) used an illegal address called from kernel "
                                          "stray_stencil(float*) at {} in block (2,0,0), ",
                                          place("stray"), place("stencil"))
                            : "core.cu:4 poke(float*, unsigned long) used an illegal address called from "
                              "kernel stencil(float*) in block (0,0,0), among threads (0,0,0) to (31,0,0)"));
  EXPECT_THAT(text, Not(HasSubstr("--gpu-dump")));
  EXPECT_THAT(workspace.shell("ls -A . case | grep -v '\\.sqlite$'").out,
              ::testing::Eq(".:\ncase\n\ncase:\noutput.log\n"));
}

TEST_P(CheckedJob, GpuDumpThatComesLateIsWaitedFor) {
  if (!GetParam().from_debian()) GTEST_SKIP() << "it is the same under every MPI";
  // With no launcher, whose own delays would hide the race.
  const Outcome outcome = workspace.run(GetParam().variables,
                                        built(fmt::format("tests/programs/checks{}-{} stray_write_at_end",
                                                          on_real_gpu() ? "-gpu" : "", GetParam().programs)),
                                        "--gpu-dump");
  EXPECT_EQ(outcome.status, 128 + SIGABRT) << outcome.err;
  EXPECT_EQ(verdict_of(workspace.analyze()), "kernel-illegal-address");
}

TEST_P(CheckedJob, GpuDumpOverridesSkipAbort) {
  if (!GetParam().from_debian()) GTEST_SKIP() << "it is the same under every MPI";
  const Outcome outcome =
      run(workspace, GetParam(), "stray_write", "--gpu-dump", "CUDA_COREDUMP_GENERATION_FLAGS=skip_abort");
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(verdict_of(workspace.analyze()), "kernel-illegal-address");
}

INSTANTIATE_TEST_SUITE_P(All, CheckedJob, ::testing::ValuesIn(mpis()), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace inquest::jobs
