#include "analyzer/run/forwarding.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "tests/analyzer/scratch_folder.h"

namespace inquest {
namespace {

Command words_of(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

// The added variables and the command. The agent is /A, and the user's shell preloads /own.
std::string started(const std::string& line, Settings environment = {}) {
  environment.insert(
      {{"LD_PRELOAD", "/A:/own"}, {"INQUEST_DIR", "/case"}, {"INQUEST_FORWARDER", "/inquest"}});
  const Command command = words_of(line);
  const Forwarded launch = forwarded(command, command[0], environment, "/A");
  std::string text;
  for (const auto& [name, value] : launch.variables) {
    text.append(name).append("=").append(value).append(" ");
    environment[name] = value;
  }
  EXPECT_EQ(forwarded(launch.command, command[0], environment, "/A"), Forwarded{launch.command}) << line;
  for (const std::string& word : launch.command) text += word + ' ';
  return text.substr(0, text.size() - 1);
}

TEST(Forwarding, OpenMpiGetsOptionsForEachProgram) {
  EXPECT_EQ(started("orterun -np 2 app -x 1"), "orterun -x LD_PRELOAD -x INQUEST_DIR -np 2 app -x 1");
  EXPECT_EQ(
      started("orterun -x LD_PRELOAD=/m a : -np 1 b LD_PRELOAD=/n"),
      "orterun -x INQUEST_DIR -x LD_PRELOAD=/A:/m a : -x LD_PRELOAD -x INQUEST_DIR -np 1 b LD_PRELOAD=/n");
}

TEST(Forwarding, OpenMpiWidensAnEnvListWhereverItIsSet) {
  EXPECT_EQ(started("orterun --mca mca_base_env_list B;LD_PRELOAD=/m app"),
            "orterun --mca mca_base_env_list B;LD_PRELOAD=/A:/m;INQUEST_DIR app");
  EXPECT_EQ(started("orterun app", {{"OMPI_MCA_mca_base_env_list", "B"},
                                    {"OMPI_MCA_mca_base_env_list_delimiter", "+"},
                                    {"INQUEST_DIR", "/n=8"}}),
            "OMPI_MCA_mca_base_env_list=B+INQUEST_DIR=/n=8+LD_PRELOAD orterun app");
  const ScratchFolder home;
  std::filesystem::create_directory(home.path() + "/.openmpi");
  std::ofstream(home.path() + "/.openmpi/mca-params.conf")
      << "mca_base_env_list = B=1\n# mca_base_env_list = C\n";
  EXPECT_EQ(started("orterun app", {{"HOME", home.path()}}),
            "OMPI_MCA_mca_base_env_list=B=1;INQUEST_DIR;LD_PRELOAD orterun app");
}

TEST(Forwarding, HydraIsLeftAloneUnlessItKeepsVariablesBack) {
  EXPECT_EQ(started("mpiexec.hydra -n 2 app"), "mpiexec.hydra -n 2 app");
  EXPECT_EQ(started("mpiexec.hydra -genvnone app"),
            "mpiexec.hydra -genv LD_PRELOAD /A -genv INQUEST_DIR /case -genvnone app");
  EXPECT_EQ(started("mpiexec.hydra a : -envlist B,LD_PRELOAD b"),
            "mpiexec.hydra -genv LD_PRELOAD /A:/own -genv INQUEST_DIR /case a : -envlist B,LD_PRELOAD b");
}

TEST(Forwarding, SrunExportsOursBesideTheUsers) {
  EXPECT_EQ(started("srun -n 2 app --export=csv"), "srun -n 2 app --export=csv");
  EXPECT_EQ(started("srun --contiguous app --export=csv"), "srun --contiguous app --export=csv");
  EXPECT_EQ(started("srun --export NONE app"), "srun --export=INQUEST_DIR,LD_PRELOAD=/A app");
  EXPECT_EQ(started("srun --export=B=1,2,LD_PRELOAD app"), "srun --export=B=1,2,LD_PRELOAD,INQUEST_DIR app");
  EXPECT_EQ(started("srun --export=ALL,LD_PRELOAD=/m app"), "srun --export=ALL,LD_PRELOAD=/A:/m app");
  EXPECT_EQ(started("srun app", {{"SLURM_EXPORT_ENV", "NONE"}}),
            "srun --export=INQUEST_DIR,LD_PRELOAD=/A app");
}

TEST(Forwarding, OtherLaunchers) {
  EXPECT_EQ(started("jsrun -n 2 -E LD_PRELOAD=/m app"),
            "OMPI_LD_PRELOAD_PREPEND=/A jsrun -n 2 -E LD_PRELOAD=/A:/m app");
  EXPECT_EQ(started("flux run --env=-* -n 2 app"),
            "flux run --env=-* --env=INQUEST_DIR --env=LD_PRELOAD -n 2 app");
  EXPECT_EQ(started("flux jobs --env=x"), "flux jobs --env=x");
  EXPECT_EQ(started("mpirun_rsh -np 2 n1 n2 B=1 ./app"),
            "mpirun_rsh -np 2 n1 n2 B=1 INQUEST_DIR=/case LD_PRELOAD=/A:/own ./app");
  EXPECT_EQ(started("torchrun --nproc-per-node 2 train.py"), "torchrun --nproc-per-node 2 train.py");
  const ScratchFolder folder;
  const std::string pals = folder.path() + "/pals/mpiexec";
  std::filesystem::create_directory(folder.path() + "/pals");
  std::ofstream(pals).flush();
  EXPECT_EQ(started(pals + " --envnone app"),
            pals + " --env LD_PRELOAD=/A --env INQUEST_DIR=/case --envnone app");
}

TEST(Forwarding, EnvKeepsTheAgent) {
  EXPECT_EQ(started("env LD_PRELOAD=/m app LD_PRELOAD=/n"), "env LD_PRELOAD=/A:/m app LD_PRELOAD=/n");
  EXPECT_EQ(started("srun env LD_PRELOAD=/m app LD_PRELOAD=/n"),
            "srun env LD_PRELOAD=/A:/m app LD_PRELOAD=/n");
}

}  // namespace
}  // namespace inquest
