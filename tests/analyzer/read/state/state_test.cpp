#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "analyzer/case/launch.h"
#include "analyzer/read/state/libraries.h"
#include "analyzer/read/state/read_state.h"
#include "tests/contents.h"

namespace inquest {
namespace {

std::string sample(const std::string& name) {
  return contents(SOURCE_DIR "/tests/analyzer/read/state/samples/" + name);
}

// "name=value" for each fact, in order of name.
std::string listed(const Facts& facts) {
  std::string text;
  for (const auto& [name, fact] : facts.all())
    text += (text.empty() ? "" : " ") + name + '=' + to_string(fact.value);
  return text;
}

struct Reading {
  // With `filtered`, only the lines that a large log's prefilter would pass are read.
  explicit Reading(const std::string& text, bool filtered = false) {
    StateReader reader(facts, commands);
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      const auto holds = [&](std::string_view trigger) { return line.find(trigger) != std::string::npos; };
      if (filtered && !reader.in_block() && std::ranges::none_of(state_triggers(), holds)) continue;
      if (!reader.read(line, {})) messages.push_back(line);
    }
    reader.finish();
  }

  Facts facts;
  std::vector<Command> commands;
  std::vector<std::string> messages;
};

using Table = std::vector<std::pair<std::string, std::string>>;

TEST(State, EachDialectGivesItsFacts) {
  const std::string h200 =
      "gpu.count=1 gpu.driver_version=580.178.04 gpu.model=NVIDIA H200 gpu.uncorrected_ecc=0";
  const Table table = {
      {sample("ompi_info-debian.txt"),
       "mpi.gpu_built=false mpi.gpu_enabled=false mpi.vendor=openmpi mpi.version=4.1.4"},
      {sample("ompi_info-openmpi5-off.txt"),
       "mpi.gpu_built=true mpi.gpu_enabled=false mpi.vendor=openmpi mpi.version=5.0.11"},
      {"mca:mpi:base:param:mpi_built_with_cuda_support:value:true", "mpi.gpu_built=true mpi.vendor=openmpi"},
      {"  Open MPI: 5.0.3\n  MCA accelerator: cuda (MCA v2.1.0, API v1.0.0, Component v5.0.3)",
       "mpi.gpu_built=true mpi.vendor=openmpi mpi.version=5.0.3"},
      {"MCA mpi base: informational \"mpi_built_with_cuda_support\" (current\n value: \"false\", data "
       "source: default, level: 4",
       "mpi.gpu_built=false mpi.gpu_enabled=false mpi.vendor=openmpi"},
      {"mca:opal:base:param:opal_built_with_cuda_support:value:true\nmca:accelerator:base:param:accelerator:"
       "value:null",
       "mpi.gpu_built=true mpi.gpu_enabled=false mpi.vendor=openmpi"},
      {"Open MPI v4.1.6, package: Open MPI a@b Distribution, ident: 4.1.6",
       "mpi.vendor=openmpi mpi.version=4.1.6"},
      {"package:Open MPI a@b Distribution ompi:version:full:4.1.6", "mpi.vendor=openmpi mpi.version=4.1.6"},
      {"==NVSMI LOG==\nTimestamp : Sat Jan 2 18:56:13 2027 Driver Version : 580.65.06",
       "gpu.driver_version=580.65.06"},
      {"mpirun.openmpi (OpenRTE) 4.1.4", "mpi.vendor=openmpi mpi.version=4.1.4"},
      {"mpirun (IBM Spectrum MPI) 10.4.0.03rtm0", "mpi.vendor=spectrum mpi.version=10.4.0.03"},
      {"MPI VERSION    : CRAY MPICH version 8.1.28.29 (ANL base 3.4a2)",
       "mpi.vendor=cray mpi.version=8.1.28.29"},
      {"Intel(R) MPI Library for Linux* OS, Version 2019 Update 5 Build 20190806",
       "mpi.vendor=intel mpi.version=2019.5"},
      {"Intel(R) MPI Library 2021.9 for Linux* OS", "mpi.vendor=intel mpi.version=2021.9"},
      {"MPICH Version:\t4.0.2\nMPICH configure:\t--with-ucx=/usr", "mpi.vendor=mpich mpi.version=4.0.2"},
      {"MPICH Version: 4.2.0\nMPICH configure: --without-cuda",
       "mpi.gpu_built=false mpi.gpu_enabled=false mpi.vendor=mpich mpi.version=4.2.0"},
      {"MVAPICH2 Version      :\t2.3.7\nMVAPICH2 configure    :\t--enable-cuda",
       "mpi.gpu_built=true mpi.vendor=mvapich mpi.version=2.3.7"},
      {"MVAPICH2-GDR 2.3.6 Mon May 11 22:00:00 EST 2021 ch3:mrail\n\nConfiguration\n--enable-cuda",
       "mpi.gpu_built=true mpi.vendor=mvapich mpi.version=2.3.6"},
      {"HYDRA build details:\n    Version: 3.2.1", "job.launcher=hydra"},
      {"We moved from Open MPI v4.1.2 to MVAPICH 3.0 last week.", ""},
      {"# Version 1.13.1\n# Configured with: --enable-mt", "ucx.version=1.13.1"},
      {"# Version 1.2.3 of my script", ""},
      {"# Library version: 1.16.0\n# Configured with: --without-cuda --enable-mt",
       "ucx.gpu_built=false ucx.version=1.16.0"},
      {"#      Transport: cuda_copy", "ucx.gpu_built=true"},
      {sample("nvidia-smi.txt"), h200},
      {sample("nvidia-smi-q.txt"), h200},
      {sample("nvidia-smi-q.xml"), h200},
      {"==NVSMI LOG==\nECC Errors\nVolatile\nSingle Bit\nTotal : 9\nDouble Bit\nTotal : 2\nAggregate\nDouble "
       "Bit\nTotal : 7",
       "gpu.uncorrected_ecc=2"},
      {"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build",
       "gpu.driver_version=580.65.06"},
      {"NVRM version: NVIDIA UNIX x86_64 Kernel Module  470.57.02  Tue Jul 13",
       "gpu.driver_version=470.57.02"},
      {"NCCL version 2.18.3+cuda12.1", "nccl.version=2.18.3"},
      {"\tlibmpi.so.40 => /usr/lib/libmpi.so.40 (0x00007f)",
       "mpi.library=/usr/lib/libmpi.so.40 mpi.vendor=openmpi"},
      {"Currently Loaded Modules:\n  1) hdf5/1.12-mpich   2) openmpi/4.1.5\n  3) UCX/1.14.1",
       "mpi.vendor=openmpi mpi.version=4.1.5 ucx.version=1.14.1"},
      {"module load gcc cray-mpich/8.1.25", "mpi.vendor=cray mpi.version=8.1.25"},
      {"HOME=/home/ada\nSLURM_JOB_ID=42\nSLURM_JWT=abc", "env.SLURM_JOB_ID=42 job.id=42 job.scheduler=slurm"},
      {"$ export UCX_TLS=\"rc,sm\" CUDA_VISIBLE_DEVICES=$RANK # why\nunset NCCL_DEBUG",
       "env.NCCL_DEBUG= env.UCX_TLS=rc,sm"},
      {"export LD_PRELOAD=/a.so:$LD_PRELOAD\nexport LD_PRELOAD=${LD_PRELOAD}:/b.so",
       "env.LD_PRELOAD=/a.so:/b.so"},
      {"setenv MV2_USE_CUDA 0", "env.MV2_USE_CUDA=0 mpi.gpu_enabled=false"},
      {"mpirun (Open MPI) 4.1.1\nexport MV2_USE_CUDA=1",
       "env.MV2_USE_CUDA=1 mpi.vendor=openmpi mpi.version=4.1.1"},
      {"mpirun -np 4 --mca opal_cuda_support 1 ./halo",
       "env.OMPI_MCA_opal_cuda_support=1 job.launcher=openmpi job.program=./halo job.ranks=4 "
       "mpi.gpu_enabled=true"},
      {"srun -n $N --export=ALL,UCX_TLS=rc,sm ./halo",
       "env.UCX_TLS=rc,sm job.launcher=srun job.program=./halo"},
      {"jsrun -n 2 -a 3 --smpiargs=\"-gpu\" ./halo",
       "job.launcher=jsrun job.program=./halo mpi.gpu_enabled=true"},
      {"mpirun -x UCX_TLS=rc -n 2 ./a\nmpirun -n 4 ./b", "job.program=./b"},
  };
  for (const auto& [text, facts] : table) {
    EXPECT_EQ(listed(Reading(text).facts), facts) << text;
    EXPECT_EQ(listed(Reading(text, true).facts), facts) << text;
  }
}

TEST(State, OneEvidenceTellsTheBuildAndTheSwitch) {
  const Table table = {
      {sample("ompi_info-debian.txt"), "4.1.4, built without CUDA"},
      {sample("ompi_info-openmpi4-off.txt"),
       "4.1.6, built with CUDA, but opal_cuda_support=0 (etc/openmpi-mca-params.conf)"},
      {sample("ompi_info-openmpi4-off.txt") + "export OMPI_MCA_opal_cuda_support=true",
       "4.1.6, built with CUDA, OMPI_MCA_opal_cuda_support=true"},
  };
  for (const auto& [text, expected] : table) {
    Facts facts;
    read_probe_output(text, {}, facts);
    for (const char* name : {"mpi.gpu_built", "mpi.gpu_enabled"}) {
      ASSERT_NE(facts.find(name), nullptr);
      EXPECT_EQ(facts.find(name)->evidence.text, expected);
      EXPECT_EQ(facts.find(name)->evidence.label, "Open MPI");
    }
  }
}

TEST(State, HelpTextsAreNoMessagesButErrorsAfterThemAre) {
  const Reading reading(
      "MCA btl: parameter \"btl_x\" (current value: \"1\", data source: default, level: 9, type: int)\n"
      "Warn if a connection fails with retry exceeded\n"
      "[node01:4211] *** Process received signal ***\n"
      "mca:btl:tcp:param:btl_y:help:Out of memory\n"
      "libfoo.so.1 => not found");
  EXPECT_THAT(reading.messages, testing::ElementsAre("[node01:4211] *** Process received signal ***",
                                                     "libfoo.so.1 => not found"));
}

TEST(State, AdviceGivesNoFact) {
  EXPECT_EQ(
      listed(Reading("It should print:\n\nmca:mpi:base:param:mpi_built_with_cuda_support:value:true").facts),
      "");
  EXPECT_EQ(listed(Reading("Could you try this:\n\nexport UCX_TLS=tcp\nexport NCCL_DEBUG=INFO").facts), "");
}

TEST(State, OnlyLaunchesThatWereMadeAreCommands) {
  const Table table = {
      {"[ada@login run]$ mpirun -np 2 halo in.dat > out 2>&1", "mpirun -np 2 halo in.dat"},
      {"$mpirun -np 2 ./halo", "mpirun -np 2 ./halo"},
      {"+ UCX_TLS='rc sm' time /opt/bin/mpiexec -n 2 ./halo | tee log",
       "UCX_TLS='rc sm' time /opt/bin/mpiexec -n 2 ./halo"},
      {"srun -N2 \\\n  --exclusive \\\n  python train.py", "srun -N2 --exclusive python train.py"},
      {"cd run && flux run -n4 ./halo", "flux run -n4 ./halo"},
      {"Test command: /usr/bin/mpiexec \"-n\" \"2\" \"./halo\"", "/usr/bin/mpiexec -n 2 ./halo"},
      {"I run it with mpirun -np 2 ./halo -v and it crashes.", "mpirun -np 2 ./halo -v"},
      {"We launched `srun -n 8 halo 3`, as always.", "srun -n 8 halo 3"},
      {"I tried mpirun --mca pml ucx ./halo. No luck.", "mpirun --mca pml ucx ./halo"},
      {"mpirun -np 1 sh -c ‘echo $X; ./halo’", "mpirun -np 1 sh -c 'echo $X; ./halo'"},
      {"$ mpiexec -np 2 halo [node01:42] *** Process received signal ***", "mpiexec -np 2 halo"},
      {"Try mpirun --mca pml ucx ./halo", ""},
      {"You can run it with `mpirun --mca pml ucx ./halo`.", ""},
      {"Please try the following:\n\n$ mpirun --mca pml ucx ./halo", ""},
      {"# mpirun -np 2 ./halo", ""},
      {"mpirun noticed that process rank 0 with PID 0 on node node01 exited on signal 11", ""},
      {"mpirun -np 2 ...", ""},
      {"> mpiexec noticed that process rank 0", ""},
      {"mpirun --version", ""},
      {"configure --with-mpiexec=\"jsrun -g1 ./x\"", ""},
      {"mpirun -np $NP ./halo", ""},
  };
  for (const auto& [text, command] : table) {
    const Reading reading(text);
    EXPECT_EQ(reading.commands.empty() ? "" : shell_line(reading.commands.back()), command) << text;
  }
}

TEST(State, LibraryPathsSayOnlyWhatIsSure) {
  const Table table = {
      {"libmpi.so.12", ""},
      {"mca_btl_vader.so", ""},
      {"/home/ada/openmpi-tests/halo", ""},
      {"/opt/openmpi-4.1.2/lib/openmpi/mca_btl_vader.so", "mpi.vendor=openmpi mpi.version=4.1.2"},
      {"/opt/ibm/spectrum_mpi/lib/libopen-pal.so.3", "mpi.vendor=spectrum"},
      {"/sw/mvapich2-gdr/2.3.2/libmpi.so.12",
       "mpi.library=/sw/mvapich2-gdr/2.3.2/libmpi.so.12 mpi.vendor=mvapich mpi.version=2.3.2"},
      {"/opt/intel/oneapi/mpi/2021.9.0/lib/libmpifort.so.12", "mpi.vendor=intel mpi.version=2021.9.0"},
      {"/opt/cray/pe/lib64/libmpi_gtl_cuda.so.0", "mpi.gpu_built=true mpi.vendor=cray"},
      {"/usr/lib64/libcuda.so.580.65.06", "gpu.library_version=580.65.06 job.uses_gpu=true"},
      {"/sw/ucx-1.14.1/lib/ucx/libuct_cuda.so.0", "ucx.gpu_built=true ucx.version=1.14.1"},
  };
  for (const auto& [path, expected] : table) {
    Facts facts;
    note_library(path, {}, facts);
    EXPECT_EQ(listed(facts), expected) << path;
  }
}

}  // namespace
}  // namespace inquest
