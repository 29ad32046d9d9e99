// `inquest doctor` on real MPIs: with the stand-in driver, and in GpuDoctor also on a real GPU.

#include "tests/jobs/doctor.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <future>
#include <iostream>

#include "tests/jobs/cluster.h"

namespace inquest::jobs {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// Open MPI 4 would wait a second before each signal to the survivors, and MPICH 5 would spin on a busy
// machine until its peer had emptied a short queue.
const std::string kQuick =
    "OMPI_MCA_odls_base_sigkill_timeout=0 MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_NUM_CELLS=512 ";
// A busy machine is not to be taken for a hang.
constexpr const char* kPatient = "--hang-timeout 60";
const std::string kOpenMpi = "mpirun.openmpi --oversubscribe -np 2";
const std::string kMpich = "mpirun.mpich -np 2";
const std::string kCudaOn = " OMPI_MCA_opal_cuda_support=1";

std::string driver(const std::string& folder = "") {
  return "LD_LIBRARY_PATH=" + built("tests/stand_ins/" + folder) + " ";
}

// An MPI that was built with CUDA, and has it off until its switch is set.
std::string gpu_aware(const std::string& vendor = "openmpi") {
  return fmt::format("{0}LD_PRELOAD={1}/{2}_cuda/lib/libmpi_cuda.so:{1}/libstaging_mpi.so ", driver(),
                     built("tests/stand_ins"), vendor);
}

class Doctor : public ::testing::Test {
 protected:
  Outcome run(const std::string& variables, const std::string& arguments) {
    const char* patience = arguments.find("--hang-timeout") == std::string::npos ? kPatient : "";
    const Outcome outcome =
        workspace.shell(fmt::format("{}{} inquest doctor {} {}", kQuick, variables, patience, arguments));
    if (arguments.find("-o ") == std::string::npos) {
      EXPECT_THAT(workspace.files(), IsEmpty());
    }
    return outcome;
  }

  Examination examine(const std::string& variables, const std::string& launcher,
                      const std::string& options = "") {
    return Examination(run(variables, fmt::format("--format json {} -- {}", options, launcher)));
  }

  // For the tests of a machine that has no driver.
  static bool has_gpu() { return std::filesystem::exists("/dev/nvidiactl"); }

  const Workspace workspace;
};

class GpuDoctor : public Doctor, public ::testing::WithParamInterface<Mpi> {
 protected:
  // Most of a launch on a GPU is waiting, so the launches overlap.
  static std::future<Outcome> start(const std::string& command) {
    return std::async(std::launch::async, [command] { return Workspace().shell(kQuick + command); });
  }

  // A program that was compiled for this MPI, with no Inquest in it.
  static std::future<Outcome> start_job(const std::string& launch, const std::string& scenario) {
    return start(fmt::format("{} {}-{} {}", launch, built("tests/programs/buffers-gpu"), GetParam().programs,
                             scenario));
  }

  // Each of these builds fails on device memory as it comes. Returns that problem.
  Json expect_only_device_memory_to_fail(const Examination& found) {
    const Mpi& mpi = GetParam();
    SCOPED_TRACE(found.summary());
    EXPECT_EQ(found.status, 1);
    EXPECT_THAT(found["mpi"], HasSubstr(mpi.open_mpi() ? "Open MPI" : "MPICH"));
    const std::string conda_prefix = mpi.open_mpi() ? "/" + mpi.name + "/" : "/mpich5/";
    EXPECT_EQ(found["mpi_library"].get<std::string>().find(conda_prefix) == std::string::npos,
              mpi.from_debian());
    for (const char* name : {"driver", "cuInit", "GPUs", "MPI start"})
      EXPECT_EQ(found.check(name)["outcome"], "passed") << name;
    for (const char* memory : {"host", "pinned", "managed"})
      EXPECT_THAT(found.outcomes({{"from", memory}, {"to", memory}}), ElementsAre("passed")) << memory;
    EXPECT_THAT(found.outcomes({{"from", "device"}, {"to", "device"}}), ElementsAre("caught", "crashed"));
    EXPECT_THAT(found.outcomes({{"from", "host"}, {"to", "device"}}), ElementsAre("caught"));
    EXPECT_THAT(found.outcomes({{"from", "device"}, {"to", "host"}}), ElementsAre("caught"));
    Json problem = found.failure();
    EXPECT_EQ(verdict_of(problem["diagnosis"]), mpi.built_with_cuda     ? "mpi-cuda-switched-off"
                                                : mpi.programs == "abi" ? "gpu-buffer-unreadable"
                                                                        : "mpi-built-without-cuda");
    EXPECT_EQ(problem["diagnosis"]["findings"][0]["confidence"], "confirmed");
    EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
    return problem;
  }

  // The library must be found with no help from LD_LIBRARY_PATH.
  void check_on_stand_in() {
    const std::string abi = "--mpi-library " + built("mpis/mpich5/lib/libmpi_abi.so.1");
    const Examination found =
        examine(driver(), launcher, "--no-fixes " + (GetParam().programs == "abi" ? abi : ""));
    expect_only_device_memory_to_fail(found);
    EXPECT_EQ(found["launches"], 2);
  }

  const std::string launcher = GetParam().launcher + " -np 2";
};

TEST_P(GpuDoctor, AgreesWithRealJobsAndFindsTheSwitch) {
  if (!on_real_gpu()) return check_on_stand_in();
  const bool has_cuda = GetParam().built_with_cuda;
  // All of the table with the switch on, or else the kinds of memory that the build is meant for.
  auto at_its_best =
      start(fmt::format("{} inquest doctor --no-fixes --gpus 1 {} -- {}", has_cuda ? kCudaOn : "",
                        has_cuda ? "" : "--memory host,pinned,managed", launcher));
  auto staged = start_job(launcher, "healthy_staged");
  auto device = start_job(launcher, "healthy_device");
  auto sums = start_job(launcher, "allreduce");
  const Examination found = examine("", launcher);
  const Outcome best = at_its_best.get();
  std::cout << found.summary() << best.out << best.err << std::flush;

  const Json problem = expect_only_device_memory_to_fail(found);
  EXPECT_EQ(best.status, 0);
  EXPECT_THAT(best.out, ContainsRegex(has_cuda ? "\n  device( +ok){5}\n" : "\n  managed( +ok){5}\n"));
  EXPECT_EQ(staged.get().out, "received 42\n");
  EXPECT_NE(device.get().status, 0);
  EXPECT_NE(sums.get().status, 0);
  ASSERT_EQ(problem["fix"].is_null(), !has_cuda);
  if (!has_cuda) return;
  const std::string fix = problem["fix"]["command"];
  EXPECT_THAT(fix, HasSubstr("--mca opal_cuda_support 1"));
  device = start_job(fix.substr(0, fix.rfind(' ')), "healthy_device");
  sums = start_job(fix.substr(0, fix.rfind(' ')), "allreduce");
  EXPECT_EQ(device.get().out, "received 42\n");
  EXPECT_EQ(sums.get().status, 0);
}

INSTANTIATE_TEST_SUITE_P(All, GpuDoctor, ::testing::ValuesIn(mpis()), ::testing::PrintToStringParamName());

TEST_F(Doctor, FindsTheSwitchOfOpenMpi) {
  const Outcome outcome = run(gpu_aware(), "-- " + kOpenMpi);
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, ContainsRegex("\n  pinned( +ok){5}\n"));
  EXPECT_THAT(outcome.out, ContainsRegex(R"(device to host( +CRASH\* \[.\]){5})"));
  EXPECT_THAT(unwrapped(outcome.out),
              AllOf(HasSubstr("whose CUDA support is switched off [confirmed]"),
                    HasSubstr("[seen to work] 30 of 30 transfers that failed pass: mpirun.openmpi --mca "
                              "opal_cuda_support 1 --oversubscribe -np 2 ./your_program")));
}

TEST_F(Doctor, FindsTheSwitchOfMpich) {
  const Examination found = examine(gpu_aware("mpich") + "MPIR_CVAR_ENABLE_GPU=0", kMpich, "--memory device");
  EXPECT_EQ(found.failure()["fix"]["command"],
            "mpirun.mpich -genv MPIR_CVAR_ENABLE_GPU 1 -np 2 ./your_program");
  EXPECT_EQ(found["launches"], 3);
}

// The Open MPI under this stand-in refuses to start with the switch on.
TEST_F(Doctor, ReportsAFixThatDidNotWork) {
  const std::string library = built("tests/stand_ins/openmpi_cuda/lib/libmpi_cuda.so");
  const Json problem = examine(driver() + "LD_PRELOAD=" + library, kOpenMpi, "--memory device").failure();
  EXPECT_TRUE(problem["fix"].is_null());
  EXPECT_THAT(problem["trials"].at(0)["command"], HasSubstr("opal_cuda_support 1"));
  EXPECT_EQ(problem["trials"][0]["detail"], "0 of 10 transfers that failed pass; it breaks MPI start");
}

TEST_F(Doctor, AFixThatGivesWrongSumsIsNoFix) {
  const Json problem =
      examine(gpu_aware() + "STAND_IN_DEFECTS=allreduce-sums", kOpenMpi, "--memory host,device").failure();
  EXPECT_TRUE(problem["fix"].is_null());
  EXPECT_EQ(problem["trials"][0]["detail"],
            "28 of 30 transfers that failed pass; 2 transfers gave wrong values");
}

TEST_F(Doctor, AHealthyInstallationTakesOneLaunch) {
  const Examination found = examine(gpu_aware() + "CUDA_VISIBLE_DEVICES=0,1" + kCudaOn,
                                    "mpirun.openmpi --oversubscribe --tag-output -np 3", "--gpus 2");
  EXPECT_EQ(found.status, 0) << found.summary();
  EXPECT_EQ(found["launches"], 1);
  EXPECT_EQ(found["ranks"], 3);
  EXPECT_THAT(found.outcomes({}), ElementsAre("passed"));
  EXPECT_EQ(found.check("GPUs")["ranks"], Json::array({0, 2}));
  EXPECT_EQ(found.check("GPUs")["detail"], "uses GPU-a0a0a0a0 (Stand-in GPU), and also sees a1a1a1a1");
  EXPECT_EQ(found.check("GPU count")["outcome"], "passed");
}

TEST_F(Doctor, TellsEachKindOfWrongValue) {
  const Examination found =
      examine(gpu_aware() + "STAND_IN_DEFECTS=stale,shifted,unwritten,overrun" + kCudaOn, kOpenMpi,
              "--no-fixes --memory device");
  EXPECT_EQ(found.status, 1);
  EXPECT_EQ(found["launches"], 1);
  const auto detail = [&](const char* call) { return found.transfers({{"call", call}}).at(0)["detail"]; };
  EXPECT_EQ(detail("MPI_Isend"), "memory after the end of the message was overwritten");
  EXPECT_EQ(detail("MPI_Send_init"), "8 of 8 values are wrong; value 0 is that of an earlier message");
  EXPECT_EQ(detail("MPI_Bcast"), "6 of 8 values are wrong; value 0 belongs 16 bytes later");
  EXPECT_EQ(detail("MPI_Alltoall"), "1 of 4 values are wrong; value 3 was never written");
  EXPECT_THAT(found.outcomes({{"call", "MPI_Allreduce"}}), ElementsAre("passed"));
  EXPECT_EQ(found.failures().size(), 4);
}

TEST_F(Doctor, FindsWrongSumsAndTheirFix) {
  const Examination found =
      examine(gpu_aware() + "STAND_IN_DEFECTS=allreduce-sums" + kCudaOn, kOpenMpi, "--memory host,device");
  const std::vector<Json> wrong = found.transfers({{"outcome", "wrong"}});
  ASSERT_EQ(wrong.size(), 2) << found.summary();
  EXPECT_EQ(wrong, found.transfers({{"call", "MPI_Allreduce"}, {"from", "host"}, {"to", "device"}}));
  const Json problem = found.failure();
  EXPECT_EQ(verdict_of(problem["diagnosis"]), "mpi-delivers-wrong-values");
  EXPECT_EQ(problem["diagnosis"]["findings"][0]["ranks"], Json::array({0, 1}));
  EXPECT_EQ(problem["trials"][0]["worked"], false);
  EXPECT_THAT(problem["fix"]["command"], HasSubstr("--mca coll_hcoll_enable 0"));
  EXPECT_EQ(problem["diagnosis"]["findings"][0]["fixes"][0]["command"], problem["fix"]["command"]);
}

TEST_F(Doctor, AHangIsAResultAndTheRestRuns) {
  const Examination found = examine(gpu_aware() + "STAND_IN_DEFECTS=allreduce-hangs", kOpenMpi,
                                    "--memory host --hang-timeout 3 -o kept");
  SCOPED_TRACE(found.summary());
  const Json kept = workspace.analyze(found.failure()["case"].get<std::string>());
  EXPECT_EQ(verdict_of(kept), "transfer-never-completes");
  EXPECT_EQ(kept["facts"]["transfer.call"], "MPI_Allreduce");
  EXPECT_THAT(found.outcomes({{"call", "MPI_Allreduce"}}), ElementsAre("hung", "passed"));
  EXPECT_EQ(found.transfers({{"outcome", "passed"}}).size(), 9);
  EXPECT_EQ(verdict_of(found.failure()["diagnosis"]), "transfer-never-completes");
  EXPECT_THAT(found.failure()["fix"]["command"], HasSubstr("--mca coll_hcoll_enable 0"));
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
}

TEST_F(Doctor, CreditsNoFixForAFailureThatComesAndGoes) {
  const Json problem =
      examine("touch hang-once; " + kQuick + gpu_aware(), kOpenMpi, "--memory host --hang-timeout 3")
          .failure();
  EXPECT_EQ(problem["outcome"], "hung");
  EXPECT_TRUE(problem["fix"].is_null());
  EXPECT_THAT(problem["trials"].at(0)["detail"], HasSubstr("comes and goes"));
}

TEST_F(Doctor, RunsWhatWorksBeforeItRunsOutOfLaunches) {
  const Examination found =
      examine(gpu_aware("mpich") + "MPIR_CVAR_ENABLE_GPU=1 STAND_IN_DEFECTS=bcast-crashes", kMpich,
              "--crashes 2 --no-fixes -o kept");
  SCOPED_TRACE(found.summary());
  EXPECT_EQ(found["launches"], 2);
  EXPECT_EQ(found.transfers({{"outcome", "crashed"}}).size(), 2);
  for (const char* call : {"MPI_Isend", "MPI_Send_init", "MPI_Allreduce", "MPI_Alltoall"})
    EXPECT_THAT(found.outcomes({{"call", call}}), ElementsAre("passed")) << call;
  EXPECT_THAT(found.outcomes({{"call", "MPI_Bcast"}}), ElementsAre("crashed", "not_run", "passed"));
  EXPECT_EQ(workspace.analyze(found.failure()["case"])["groups"][0]["signal"], 11);
}

TEST_F(Doctor, SaysThatThereIsNoGpuAndTestsTheRest) {
  if (has_gpu()) GTEST_SKIP() << "this machine has a GPU";
  const Outcome outcome = run("", "-- " + kMpich);
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("no GPU, and no driver"), ContainsRegex("\n  host( +ok){5}\n"),
                                 Not(HasSubstr("device")), HasSubstr("; no GPU was tested\n")));
}

TEST_F(Doctor, FailsANodeThatLacksItsGpus) {
  const Examination found = examine(driver(), "mpirun.mpich -np 1", "--gpus 4 --memory host");
  EXPECT_EQ(found.status, 1);
  EXPECT_EQ(found.check("GPU count")["detail"], "the ranks see 1 GPU, of 4 expected");
  EXPECT_EQ(verdict_of(found.failure()["diagnosis"]), "gpus-missing");
  EXPECT_THAT(found.outcomes({{"call", "MPI_Isend"}}), ElementsAre("passed"));
  EXPECT_THAT(found.outcomes({{"call", "MPI_Bcast"}}), IsEmpty());
}

TEST_F(Doctor, ARankWithABusyGpuSitsOut) {
  const Examination found =
      examine(driver() + "CUDA_VISIBLE_DEVICES=0,1 STAND_IN_BUSY_GPU=1", kMpich, "--memory pinned");
  EXPECT_EQ(verdict_of(found.failure()["diagnosis"]), "gpu-busy");
  EXPECT_EQ(found.failure()["diagnosis"]["findings"][0]["ranks"], Json::array({1}));
  EXPECT_THAT(found.outcomes({}), ElementsAre("passed"));
}

TEST_F(Doctor, NamesWhyTheDriverDoesNotStart) {
  for (const auto& [code, check, signature, status] : {std::tuple(34, "driver", "stub-libcuda", 1),
                                                       {803, "driver version", "driver-library-mismatch", 1},
                                                       {802, "cuInit", "fabric-manager-not-running", 1},
                                                       {100, "GPUs", "no-gpu-visible", 0}}) {
    const Examination found =
        examine(fmt::format("{} CUDA_VISIBLE_DEVICES= STAND_IN_CUINIT_RETURNS={}", driver("refusing"), code),
                "mpirun.mpich -np 1");
    SCOPED_TRACE(found.summary());
    EXPECT_EQ(found.status, status);
    EXPECT_EQ(found.verdict_on(check), signature);
    EXPECT_THAT(found.outcomes({}), ElementsAre("passed"));
    EXPECT_THAT(found.outcomes({{"from", "device"}}), IsEmpty());
  }
}

TEST_F(Doctor, OutlivesACrashInCuInit) {
  const Examination found = examine(driver() + "STAND_IN_CRASHES_IN_CUINIT=1", kMpich);
  SCOPED_TRACE(found.summary());
  EXPECT_EQ(found.check("cuInit")["outcome"], "crashed");
  EXPECT_EQ(found.verdict_on("cuInit"), "crash-in-cuinit");
  EXPECT_EQ(found.transfers({{"outcome", "passed"}}).size(), 10);
}

TEST_F(Doctor, RepairsTheListOfVisibleGpus) {
  const Examination found = examine(driver() + "CUDA_VISIBLE_DEVICES=0,0", kMpich, "--memory pinned");
  EXPECT_EQ(found.verdict_on("cuInit"), "duplicate-visible-devices");
  EXPECT_EQ(found.failure()["fix"]["command"],
            "mpirun.mpich -genv CUDA_VISIBLE_DEVICES 0 -np 2 ./your_program");
}

TEST_F(Doctor, WarningsDoNotFailANode) {
  const ScratchFolder toolkit;
  const std::filesystem::path runtime = toolkit.path() + "/libcudart.so.12.4.127";
  std::filesystem::copy_file(built("tests/stand_ins/refusing/libcuda.so.1"), runtime);
  std::filesystem::create_symlink(runtime, toolkit.path() + "/libcudart.so");
  const Examination found(
      workspace.shell(fmt::format("ulimit -n 512; LD_LIBRARY_PATH={}:{} STAND_IN_CUDA_VERSION=11040 inquest "
                                  "doctor --format json --memory pinned -- mpirun.mpich -np 1",
                                  built("tests/stand_ins"), toolkit.path())));
  EXPECT_EQ(found.status, 0) << found.summary();
  EXPECT_THAT(found.check("driver version")["detail"], HasSubstr("for CUDA up to 11.4, run time 12.4"));
  EXPECT_EQ(found.verdict_on("driver version"), "driver-too-old");
  EXPECT_EQ(found.verdict_on("limits"), "open-files-low");
}

TEST_F(Doctor, SeesASmallDevShm) {
  if (workspace.shell("unshare --mount true").status != 0) GTEST_SKIP() << "no mount name spaces";
  const Examination found(
      workspace.shell("unshare --mount sh -c 'mount -t tmpfs -o size=64m tmpfs /dev/shm && inquest doctor "
                      "--format json --memory host -- mpirun.mpich -np 1'"));
  EXPECT_EQ(found.status, 0) << found.summary();
  EXPECT_EQ(found.verdict_on("shared memory"), "shared-memory-low");
}

TEST_F(Doctor, SeesALauncherOfAnotherMpi) {
  const Examination found = examine("", kOpenMpi, "--memory host --mpi-library libmpich.so.12");
  EXPECT_EQ(found.status, 1);
  EXPECT_EQ(found.verdict_on("MPI start"), "ranks-start-alone") << found.summary();
  EXPECT_THAT(found.outcomes({}), ElementsAre("not_run"));
}

TEST_F(Doctor, SaysWhyTheLibraryDoesNotLoad) {
  const Examination found = examine("", "mpirun.mpich -np 1", "--memory host --mpi-library libmpi.so.0");
  EXPECT_EQ(found.status, 1);
  EXPECT_THAT(found.check("MPI start")["detail"], HasSubstr("libmpi.so.0: cannot open shared object file"));
  EXPECT_EQ(found.verdict_on("MPI start"), "library-not-found");
}

TEST_F(Doctor, RepairsALaunchThatIsRefused) {
  const Examination found = examine("", "mpirun.openmpi --host localhost:1 -np 2", "--memory host");
  EXPECT_EQ(found.verdict_on("MPI start"), "not-enough-slots") << found.summary();
  EXPECT_THAT(found.failure()["fix"]["command"], HasSubstr("oversubscribe"));
}

TEST_F(Doctor, StopsALauncherThatWaitsForGood) {
  const Examination found =
      examine("", "sh -c 'exec sleep 60'", "--launch-timeout 0.5 --mpi-library libmpi.so.40");
  EXPECT_EQ(found.status, 1);
  EXPECT_EQ(found.check("MPI start")["outcome"], "hung");
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
}

TEST_F(Doctor, CleansUpWhenItIsStopped) {
  const Outcome outcome =
      workspace.shell(R"(inquest doctor --mpi-library libmpi.so.40 -- sh -c ': >"$TMPDIR/up"; exec sleep 60' &
      until [ -e "$TMPDIR/up" ]; do sleep 0.05; done; kill $!; wait $!)");
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_THAT(workspace.files(), IsEmpty());
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
}

TEST_F(Doctor, ExitsWith2IfItCannotTest) {
  for (const auto& [arguments, message] :
       {std::pair<std::string, std::string>("-- no-such-launcher",
                                            "no-such-launcher: there is no such launcher"),
        {"--mpi-library libmpi.so.40 -- no-such-launcher", "no-such-launcher: No such file"},
        {"-- env", "name one with --mpi-library"},
        {"--mpi-library libmpi.so.40 -- true", "nothing came from the probe"},
        {"-- mpirun.mpich -np 2 " + built("tests/programs/buffers-mpich"), "its own program: leave out"},
        {"--memory host --mpi-library libmpich.so.12 -- mpirun.mpich -np 2 sh -c '[ $PMI_RANK = 0 ] || exec "
         ">/dev/null; exec \"$@\"' sh",
         "lines are missing"},
        {"--memory vram -- mpirun.mpich", "vram"}}) {
    const Outcome outcome = run("PATH=" + built("bin") + ":/usr/bin", arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Doctor, PagesHaveTheTableAndKeepTextAsText) {
  const std::string variables = driver() + "STAND_IN_MODEL='<b>x|y</b>'";
  const std::string rest = " --memory pinned -- mpirun.mpich -genv API_TOKEN hunter2secret -np 1";
  const std::string markdown = run(variables, "--format markdown" + rest).out;
  EXPECT_THAT(markdown, AllOf(HasSubstr(R"(| pinned | ok | ok | \- | ok | ok |)"),
                              HasSubstr(R"(\<b\>x\|y\</b\>)"), Not(HasSubstr("hunter2"))));
  const std::string html = run(variables, "--format html" + rest).out;
  EXPECT_THAT(html, AllOf(HasSubstr(R"(<td>pinned</td><td class="good">ok</td>)"),
                          HasSubstr("&#60;b&#62;x|y"), Not(HasSubstr("hunter2"))));
}

class DoctorOnNodes : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!Cluster::obstacle().empty()) GTEST_SKIP() << Cluster::obstacle();
  }

  static Examination examine(const Cluster& cluster, const std::string& options,
                             const std::string& launcher) {
    return Examination(cluster.on_login(
        fmt::format("{}inquest doctor --format json {} {} -- {}", kQuick, kPatient, options, launcher)));
  }
};

TEST_F(DoctorOnNodes, NamesTheSickNodesAndTestsTheOthers) {
  const Cluster cluster(mpis()[0]);
  for (const int node : {1, 2, 4}) cluster.prepare(node, "export " + driver());
  cluster.prepare(2, "export STAND_IN_CRASHES_IN_CUINIT=1");
  cluster.prepare(3, "export " + driver("refusing"));
  const Examination found = examine(cluster, "--no-fixes", cluster.launcher() + " -np 4");
  SCOPED_TRACE(found.summary());
  EXPECT_EQ(found["hosts"], Json::array({"node1", "node2", "node3", "node4"}));
  std::vector<std::string> failed;
  for (const Json& check : found["checks"]) {
    if (check["outcome"] == "failed" || check["outcome"] == "crashed")
      failed.push_back(
          fmt::format("{} on {}", check["name"].get<std::string>(), check["host"].get<std::string>()));
  }
  EXPECT_THAT(failed, ElementsAre("cuInit on node2", "driver on node3"));
  for (const char* memory : {"host", "pinned", "managed"})
    EXPECT_EQ(found.transfers({{"from", memory}, {"between_nodes", true}, {"outcome", "passed"}}).size(), 10)
        << memory;
  EXPECT_THAT(found.outcomes({{"to", "device"}, {"between_nodes", true}}), ElementsAre("caught"));
  EXPECT_EQ(found["launches"], 3);
  EXPECT_THAT(cluster.leftover_processes(), IsEmpty());
}

// Not under MPICH 4.0, which now and then hangs in MPI_Finalize over TCP. The stand-in takes its switch all
// the same.
TEST_F(DoctorOnNodes, TracesWrongValuesToTheirNode) {
  const Cluster cluster(mpis()[0]);
  for (const int node : {1, 2}) cluster.prepare(node, "export MPIR_CVAR_ENABLE_GPU=1 " + driver());
  cluster.prepare(2, "export STAND_IN_DEFECTS=unwritten");
  const std::string staging = " -x LD_PRELOAD=" + built("tests/stand_ins/libstaging_mpi.so");
  const Examination found =
      examine(cluster, "--no-fixes --memory device", cluster.launcher(2) + staging + " -np 4");
  SCOPED_TRACE(found.summary());
  EXPECT_EQ(found.transfers({{"outcome", "passed"}}).size(), 16);
  EXPECT_THAT(found.outcomes({{"call", "MPI_Alltoall"}}), ElementsAre("wrong"));
  const Json finding = found.failure()["diagnosis"]["findings"][0];
  EXPECT_EQ(finding["ranks"], Json::array({2, 3}));
  EXPECT_THAT(finding["evidence"].dump(), HasSubstr("rank 2 on node2"));
}

}  // namespace
}  // namespace inquest::jobs
