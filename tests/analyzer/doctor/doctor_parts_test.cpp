// What doctor makes of nodes and installations that the job tests cannot stage.

#include <gmock/gmock.h>

#include <sstream>

#include "analyzer/doctor/checks.h"
#include "analyzer/doctor/mpi_library.h"
#include "tests/analyzer/scratch_folder.h"

namespace inquest::doctor {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

// Lines of "KEY VALUE" from one rank.
std::string said(const std::string& lines, const std::string& process = "n1 7") {
  std::string output;
  std::istringstream list(lines);
  for (std::string line; std::getline(list, line);)
    output.append("inquest-probe ").append(process).append(" ").append(line) += '\n';
  return output;
}

// Each as "CHECK OUTCOME SIGNATURE".
std::vector<std::string> problems_of(const std::string& lines) {
  static const Catalogue catalogue = Catalogue::load({SOURCE_DIR "/signatures"});
  const Answers answers = read_answers(said(lines));
  Examination examination{.launcher = {"srun"}, .hosts = {"n1"}};
  for (const auto checks : {gpu_checks(), host_checks()})
    make_checks(checks, {answers, 0}, catalogue, examination);
  std::vector<std::string> problems;
  problems.reserve(examination.problems.size());
  for (const Problem& problem : examination.problems)
    problems.push_back(problem.check + ' ' + std::string(to_string(problem.outcome)) + ' ' +
                       problem.diagnosis.findings.at(0).signature->id);
  return problems;
}

const std::string kNoLibrary =
    "libcuda_failure libcuda.so.1: cannot open shared object file: No such file or directory\n";
const std::string kModule =
    "module NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19 01:15:15 UTC 2023\n";

TEST(DoctorChecks, AMissingDriverCountsOnlyWhereThereIsAGpu) {
  EXPECT_THAT(problems_of("gpus_on_bus 0\ndevice_files 0\n" + kNoLibrary), IsEmpty());
  EXPECT_THAT(problems_of("gpus_on_bus 0\ndevice_files 0\nlibcuda /lib/libcuda.so.1\ncuinit 100"), IsEmpty());
  EXPECT_THAT(problems_of("gpus_on_bus 4\ndevice_files 1\n" + kModule + kNoLibrary),
              ElementsAre("driver failed driver-library-missing"));
  EXPECT_THAT(problems_of("gpus_on_bus 4\ndevice_files 0\nlibcuda /lib/libcuda.so.1\ncuinit 100"),
              ElementsAre("driver failed driver-not-loaded"));
}

TEST(DoctorChecks, GpusThatTheJobWasNotGivenAreAWarning) {
  EXPECT_THAT(problems_of("gpus_on_bus 4\ndevice_files 0\n" + kModule + kNoLibrary),
              ElementsAre("driver warning driver-library-missing"));
  EXPECT_THAT(problems_of("gpus_on_bus 4\ndevice_files 1\nlibcuda /lib/libcuda.so.1\ncuinit 100\n" + kModule),
              ElementsAre("GPUs warning no-gpu-visible"));
}

TEST(DoctorChecks, ANewerLibcudaIsFineIfItStarts) {
  const std::string node =
      kModule +
      "libcuda /compat/libcuda.so.580.65.06\ncuda_version 13000\nlibcudart /lib/libcudart.so.13.1.80\n";
  EXPECT_THAT(problems_of(node + "cuinit 0"), IsEmpty());
  EXPECT_THAT(problems_of(node + "cuinit 804"),
              ElementsAre("driver version failed forward-compatibility-unsupported"));
  const Answers answers = read_answers(said(node));
  EXPECT_EQ(gpu_checks()[1].read(answers.ranks[0], {answers, 0}).value_or(Reading{}).text,
            "libcuda 580.65.06, kernel module 535.104.05, for CUDA up to 13.0, run time 13.1");
}

TEST(DoctorChecks, LockedMemoryMattersOnlyWithAnAdapter) {
  const std::string rest = "\nopen_files 1024\nstack_bytes -1\n";
  EXPECT_THAT(problems_of("locked_bytes 65536\nrdma_adapters 1" + rest),
              ElementsAre("limits warning locked-memory-low"));
  EXPECT_THAT(problems_of("locked_bytes 65536\nrdma_adapters 0" + rest), IsEmpty());
  EXPECT_THAT(problems_of("locked_bytes -1\nrdma_adapters 1" + rest), IsEmpty());
}

TEST(DoctorChecks, SharedMemoryAndSingleCopy) {
  EXPECT_THAT(problems_of("shm_errno 30"), ElementsAre("shared memory failed shared-memory-unusable"));
  EXPECT_THAT(problems_of("shm_errno 28"), ElementsAre("shared memory failed shared-memory-low"));
  EXPECT_THAT(problems_of("ready 5\nsingle_copy_errno 1"),
              ElementsAre("single copy warning single-copy-forbidden"));
  EXPECT_THAT(problems_of("ready 5\nsingle_copy_errno 38"),
              ElementsAre("single copy warning single-copy-unsupported"));
}

TEST(DoctorAnswers, ALostLineIsNotHealth) {
  const std::string first = said("rank 0\nranks 2\nbegin 3\nend 3\nskip 4\ndone 0");
  const std::string second = said("rank 1\nranks 2\ndone 1", "n2 7");
  const std::string wrong = "[1,1]<stdout>:inquest-probe n2 7 wrong 3 stale it is old\r\n";
  const Answers answers = read_answers(second + "noise\n" + wrong + first);
  EXPECT_TRUE(answers.complete(2));
  EXPECT_EQ(answers.ranks.at(answers.wrong.at(0).rank).host, "n2");
  EXPECT_EQ(answers.wrong[0].description, "it is old");
  EXPECT_FALSE(answers.complete(3));
  EXPECT_FALSE(read_answers(first + second).complete(2));
  EXPECT_FALSE(read_answers(first).complete(2));
  EXPECT_EQ(without_answers(second + "noise\n" + wrong), "noise\n");
}

class DoctorLibrary : public ::testing::Test {
 protected:
  void install(std::initializer_list<std::string> files) const {
    for (const std::string& file : files) {
      root_.write(file, "");
      std::filesystem::permissions(at(file), std::filesystem::perms::owner_all);
    }
  }

  [[nodiscard]] std::string at(const std::string& path) const {
    return std::filesystem::canonical(root_.path()) / path;
  }

 private:
  ScratchFolder root_;
};

TEST_F(DoctorLibrary, IsTheLaunchersOwnWhateverElseIsLoaded) {
  install({"intel/bin/mpirun", "intel/bin/mpiexec.hydra", "intel/lib/release/libmpi.so.12",
           "other/libmpi.so.12"});
  EXPECT_EQ(find_mpi_library({"time", "mpirun", "-np", "2"},
                             {{"PATH", at("intel/bin")}, {"LD_LIBRARY_PATH", at("other")}}),
            at("intel/lib/release/libmpi.so.12"));
}

TEST_F(DoctorLibrary, IsOfTheLaunchersFamilyInAFolderThatHasBoth) {
  install({"a/orterun", "b/mpiexec.hydra", "both/libmpi.so.40", "both/libmpich.so.12", "c/srun"});
  const Settings environment = {{"LD_LIBRARY_PATH", at("both")}};
  EXPECT_EQ(find_mpi_library({at("a/orterun")}, environment), at("both/libmpi.so.40"));
  EXPECT_EQ(find_mpi_library({at("b/mpiexec.hydra")}, environment), at("both/libmpich.so.12"));
  EXPECT_THAT([&] { find_mpi_library({at("c/srun")}, environment); },
              ThrowsMessage<std::runtime_error>(HasSubstr("libmpi.so.40 or ")));
}

TEST_F(DoctorLibrary, IsThatOfTheLastModuleUnderSrun) {
  install({"bin/srun", "new/libmpi.so.12", "old/libmpi.so.40"});
  EXPECT_EQ(find_mpi_library({"LD_LIBRARY_PATH=" + at("new") + ':' + at("old"), "srun", "-n4"},
                             {{"PATH", at("bin")}}),
            at("new/libmpi.so.12"));
  EXPECT_THAT([&] { find_mpi_library({"srun"}, {{"PATH", at("bin")}}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("load its module")));
}

}  // namespace
}  // namespace inquest::doctor
