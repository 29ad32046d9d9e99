#include "analyzer/case/launch.h"

#include <gtest/gtest.h>

#include <iterator>
#include <sstream>

namespace inquest {
namespace {

Command words(const std::string& line) {
  std::istringstream text(line);
  return {std::istream_iterator<std::string>(text), {}};
}

TEST(Launch, EachLauncherGetsTheChangeInItsOwnForm) {
  const LaunchChange variable{{{"UCX_TLS", "rc,sm"}}};
  const LaunchChange mca{{{"OMPI_MCA_btl", "^smcuda"}}};
  struct Row {
    std::string command;
    std::string launcher;
    LaunchChange change;
    std::string expected;
  };
  const std::vector<Row> table = {
      {"mpirun -np 2 ./a", "openmpi", mca, "mpirun --mca btl '^smcuda' -np 2 ./a"},
      {"mpirun -mca btl tcp -np 2 ./a", "", mca, "mpirun --mca btl '^smcuda' -np 2 ./a"},
      {"mpirun -np 2 ./a", "", mca, "OMPI_MCA_btl='^smcuda' mpirun -np 2 ./a"},
      {"UCX_TLS=tcp A=1 time mpirun -n 2 a", "openmpi", variable, "A=1 time mpirun -x UCX_TLS=rc,sm -n 2 a"},
      {"mpirun -n 2 ./a -x UCX_TLS=7", "openmpi", variable, "mpirun -x UCX_TLS=rc,sm -n 2 ./a -x UCX_TLS=7"},
      {"mpiexec -genv UCX_TLS tcp -n 2 ./a", "", variable, "mpiexec -genv UCX_TLS rc,sm -n 2 ./a"},
      {"srun -n2 ./a", "openmpi", mca, "OMPI_MCA_btl='^smcuda' srun -n2 ./a"},
      {"srun --export=NONE ./a", "srun", variable, "UCX_TLS=rc,sm srun --export=UCX_TLS ./a"},
      {"srun --export=ALL,UCX_TLS=tcp,self ./a", "srun", variable, "UCX_TLS=rc,sm srun --export=ALL ./a"},
      {"srun --mem 4G --exclusive a", "srun", {.launcher_args = {"--mem=0"}}, "srun --mem=0 --exclusive a"},
      {"jsrun --smpiargs=-async ./a",
       "jsrun",
       {.launcher_args = {"--smpiargs=-gpu"}},
       "jsrun '--smpiargs=-async -gpu' ./a"},
      {"mpirun_rsh -np 2 n1 n2 ./a", "mpirun_rsh", variable, "mpirun_rsh -np 2 n1 n2 UCX_TLS=rc,sm ./a"},
      {"mpirun -np 4 ./a in", "openmpi", {.tool = {"valgrind"}}, "mpirun -np 4 valgrind ./a in"},
      {"flux run -n2 ./a", "flux", {.launcher_args = {"-g1"}}, "flux run -g1 -n2 ./a"},
      {"./job.sh", "openmpi", variable, "UCX_TLS=rc,sm ./job.sh"},
      {"./job.sh", "srun", {.launcher_args = {"--mpi=pmix"}}, "srun --mpi=pmix ./your_program"},
      {"", "hydra", variable, "mpiexec -genv UCX_TLS rc,sm ./your_program"},
      {"aprun -n 2 ./a $(id);'", "aprun", {.program_args = {"-v"}}, R"(aprun -n 2 ./a '$(id);'\''' -v)"},
  };
  for (const auto& [command, launcher, change, expected] : table) {
    EXPECT_EQ(changed_launch(words(command), launcher, change), expected);
    EXPECT_FALSE(has_change(words(command), {}, change)) << command;
  }
}

TEST(Launch, AChangeIsSeenHoweverItIsSpelt) {
  EXPECT_TRUE(has_change(words("jsrun --smpiargs -gpu ./a"), {}, {.launcher_args = {"--smpiargs=-gpu"}}));
  EXPECT_TRUE(has_change(words("srun --mpi pmix ./a"), {}, {.launcher_args = {"--mpi=pmix"}}));
  EXPECT_TRUE(has_change(words("mpirun -np 2 env A=1 ./a"), {}, {{{"A", "1"}}}));
  EXPECT_TRUE(has_change(words("./a"), {{"A", "1"}}, {{{"A", "1"}}}));
  EXPECT_FALSE(has_change(words("A=0 ./a"), {{"A", "1"}}, {{{"A", "1"}}}));
}

}  // namespace
}  // namespace inquest
