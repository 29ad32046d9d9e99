// Real two-rank jobs that pass bad buffers to each MPI: the founding cases and their look-alikes.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/jobs/job.h"

namespace inquest::jobs {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int kMessage = 4 << 20;
const std::string kSource = "buffers.cu";

std::string job(const Mpi& mpi, const std::string& scenario) {
  return mpi.launch(2, on_real_gpu() ? "buffers-gpu" : "buffers", scenario);
}

// Open MPI 4 would wait a second before each signal to the survivors.
std::string variables(const Mpi& mpi, const std::string& more = "") {
  return mpi.variables + " OMPI_MCA_odls_base_sigkill_timeout=0 " + more;
}

std::string vendor(const std::string& library) {
  return "LD_PRELOAD=" + built("tests/stand_ins/" + library);
}

std::string place(const std::string& marker) {
  return fmt::format("{}:{}", kSource, line_of(kSource, marker));
}

// The first failure's record of the buffer that a line passed.
Json buffer_at(const Json& diagnosis, const std::string& marker, const std::string& location) {
  for (const Json& buffer : diagnosis["groups"][0]["buffers"]) {
    if (buffer["site"]["line"] == line_of(kSource, marker) && buffer["location"] == location) return buffer;
  }
  throw std::runtime_error(
      fmt::format("no {} buffer at @{} in {}", location, marker, diagnosis["groups"][0]["buffers"].dump()));
}

std::vector<std::string> commands_of(const Json& finding) {
  std::vector<std::string> commands;
  for (const Json& fix : finding["fixes"]) commands.push_back(fix["command"].is_null() ? "" : fix["command"]);
  return commands;
}

struct Fault {
  std::string scenario;
  std::string verdict;  // empty for a GPU buffer that this MPI cannot take
  std::string marker;
  std::string location;
  int bytes;
  std::string allocated = {};
};

std::ostream& operator<<(std::ostream& out, const Fault& fault) {
  return out << fault.scenario;
}

const std::vector<Fault> kFaults = {
    {"device", "", "send", "device", kMessage, "malloc"},
    {"device_small", "", "send", "device", 32, "malloc"},
    {"device_receive", "", "receive", "device", 32, "malloc"},
    {"pooled", "", "send", "device", kMessage, "pool"},
    {"mapped", "", "send", "device", kMessage, "map"},
    {"strided", "", "strided", "device", 32, "malloc"},
    {"persistent", "", "persistent", "device", 32, "malloc"},
    {"allreduce", "", "allreduce", "device", 1024, "malloc"},
    {"alltoallv", "", "alltoallv", "device", 24, "malloc"},
    {"gatherv", "", "gatherv", "device", 32, "malloc"},
    {"freed", "buffer-freed", "send", "device", kMessage, "malloc"},
    {"overrun", "buffer-overrun", "send", "device", 4 * kMessage, "malloc"},
    {"overrun_host", "buffer-overrun", "send", "host", 32},
    {"protected_host", "buffer-protected", "send", "host", kMessage},
    {"wild_buffer", "buffer-unmapped", "send", "unmapped", 32},
};

class BadBuffer : public ::testing::TestWithParam<std::tuple<Mpi, Fault>> {};

TEST_P(BadBuffer, GetsItsVerdictLineAndBuffer) {
  const auto& [mpi, fault] = GetParam();
  const Workspace workspace;
  const Outcome outcome = workspace.run(variables(mpi, "OMPI_MCA_btl_vader_single_copy_mechanism=none"),
                                        job(mpi, fault.scenario));
  SCOPED_TRACE(outcome.err);
  ASSERT_NE(outcome.status, 0);
  const Json diagnosis = workspace.analyze();
  ASSERT_EQ(verdict_of(diagnosis), fault.verdict.empty() ? mpi.verdict_on_device_memory() : fault.verdict);
  EXPECT_EQ(diagnosis["findings"][0]["confidence"], "confirmed");
  EXPECT_THAT(outcome.err, HasSubstr(place(fault.marker) + " "));

  const Json buffer = buffer_at(diagnosis, fault.marker, fault.location);
  EXPECT_EQ(buffer["bytes"], fault.bytes);
  EXPECT_EQ(buffer["freed"], fault.scenario == "freed");
  EXPECT_EQ(buffer["overrun"] == true, fault.scenario.starts_with("overrun"));
  if (!fault.allocated.empty()) {
    EXPECT_EQ(buffer["allocation"]["gpu"], 0);
    EXPECT_THAT(unwrapped(outcome.err), HasSubstr("allocated at " + place(fault.allocated)));
  }
  if (fault.scenario == "freed") {
    EXPECT_THAT(unwrapped(outcome.err), HasSubstr("freed at " + place("free")));
  }
  if (fault.scenario == "strided" || fault.scenario == "alltoallv") {
    EXPECT_EQ(buffer["extent"], fault.scenario == "strided" ? 15 * 4 : 93 * 4);
  }
}

INSTANTIATE_TEST_SUITE_P(All, BadBuffer,
                         ::testing::Combine(::testing::ValuesIn(mpis()), ::testing::ValuesIn(kFaults)),
                         [](const auto& test) {
                           return std::get<0>(test.param).name + "_" + std::get<1>(test.param).scenario;
                         });

TEST(ManyAllocations, TheLastOneKeepsItsPlace) {
  const Mpi& mpi = mpis().front();
  if (on_real_gpu()) GTEST_SKIP() << "it needs the stand-in driver's small pieces";
  const Workspace workspace;
  const Outcome outcome = workspace.run(variables(mpi, "OMPI_MCA_btl_vader_single_copy_mechanism=none"),
                                        job(mpi, "mapped_after_many"));
  const Json diagnosis = workspace.analyze();
  EXPECT_EQ(verdict_of(diagnosis), mpi.verdict_on_device_memory());
  EXPECT_EQ(buffer_at(diagnosis, "send", "device")["overrun"], false);
  EXPECT_THAT(unwrapped(outcome.err), HasSubstr("allocated at " + place("map")));
}

class GpuJob : public ::testing::TestWithParam<Mpi> {
 protected:
  // Runs a scenario that must fail with this verdict.
  void expect_verdict(const std::string& scenario, const std::string& more, const std::string& verdict,
                      const std::string& confidence = "confirmed", const std::string& options = "") {
    const Outcome outcome = workspace.run(variables(GetParam(), more), job(GetParam(), scenario), options);
    text = unwrapped(outcome.err);
    ASSERT_NE(outcome.status, 0) << text;
    diagnosis = workspace.analyze();
    ASSERT_EQ(verdict_of(diagnosis), verdict) << text;
    finding = diagnosis["findings"][0];
    EXPECT_EQ(finding["confidence"], confidence) << text;
  }

  const Workspace workspace;
  std::string text;
  Json diagnosis;
  Json finding;
};

TEST_P(GpuJob, HostCodeReadsDeviceMemory) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("host_reads_device", "", "host-reads-device-memory"));
  EXPECT_EQ(finding["ranks"], Json::array({1}));
  EXPECT_THAT(text, HasSubstr("at " + place("host-read")));
  EXPECT_THAT(text, HasSubstr("device memory on GPU 0: 4 MiB, allocated at " + place("malloc")));
  EXPECT_EQ(diagnosis["groups"][1]["ranks"], Json::array({0}));
}

TEST_P(GpuJob, NullPointerIsNotBlamedOnItsBuffers) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("null_pointer", "", "null-pointer"));
  EXPECT_THAT(text, HasSubstr("at " + place("null")));
  EXPECT_EQ(buffer_at(diagnosis, "send", "pinned")["holds_fault"], false);
  EXPECT_EQ(buffer_at(diagnosis, "receive", "managed")["bytes"], 32);
  EXPECT_EQ(buffer_at(diagnosis, "send", "host")["bytes"], 16);
}

TEST_P(GpuJob, DuplicateDevicesFailInCuInit) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("device", "CUDA_VISIBLE_DEVICES=0,0", "duplicate-visible-devices"));
  EXPECT_EQ(finding["cause"], "gpu-unavailable");
  EXPECT_THAT(commands_of(finding)[0], ::testing::ContainsRegex("CUDA_VISIBLE_DEVICES[= ]0 "));
}

TEST_P(GpuJob, OldDriverCrashesInCuInit) {
  if (on_real_gpu()) GTEST_SKIP() << "today's drivers do not";
  ASSERT_NO_FATAL_FAILURE(
      expect_verdict("device", "STAND_IN_CRASHES_IN_CUINIT=1", "crash-in-cuinit", "likely"));
  EXPECT_EQ(diagnosis["groups"][0]["fault_address"], "0x8");
  EXPECT_TRUE(has_frame_at(diagnosis["groups"][0]["frames"], kSource, line_of(kSource, "malloc")));
  std::filesystem::remove_all(workspace.path() / "case");
  expect_verdict("device", "STAND_IN_CRASHES_IN_CUINIT=1 CUDA_VISIBLE_DEVICES=0,1,0,1",
                 "duplicate-visible-devices");
}

TEST_P(GpuJob, KernelFaultIsNamedWhereItFirstShowed) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("kernel_fault", "", "kernel-illegal-address"));
  EXPECT_EQ(finding["ranks"], Json::array({1}));
  EXPECT_THAT(text, HasSubstr(place("synchronize") + " "));
  EXPECT_THAT(text, HasSubstr("stray_write(float*); fill(float*)"));
}

TEST_P(GpuJob, OutOfMemorySaysWhoHeldWhat) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("gpu_out_of_memory", "", "gpu-out-of-memory", "likely"));
  EXPECT_THAT(text, HasSubstr("error 2 for 16 TiB"));
  EXPECT_THAT(text, HasSubstr("4 MiB in 1 block from " + place("malloc")));
}

TEST_P(GpuJob, LeakShowsAsALeak) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("gpu_leak", "", "gpu-memory-leak", "likely"));
  EXPECT_THAT(text, HasSubstr("480 MiB in 120 blocks from " + place("malloc")));
}

TEST_P(GpuJob, HangInAKernelIsNotBlamedOnTheBarrier) {
  ASSERT_NO_FATAL_FAILURE(
      expect_verdict("gpu_hang", "", "kernel-does-not-finish", "likely", "--hang-timeout 3"));
  EXPECT_EQ(finding["ranks"], Json::array({1}));
  EXPECT_THAT(text, HasSubstr(place("gpu-wait") + " "));
  EXPECT_THAT(text, HasSubstr("last launched endless"));
}

TEST_P(GpuJob, HealthyJobLeavesNothing) {
  const Outcome outcome = workspace.run(variables(GetParam()), job(GetParam(), "healthy_staged"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "received 42\n");
  EXPECT_THAT(workspace.files(), IsEmpty());
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(All, GpuJob, ::testing::ValuesIn(mpis()), ::testing::PrintToStringParamName());

std::vector<Mpi> only(bool (*wanted)(const Mpi&)) {
  std::vector<Mpi> chosen = mpis();
  std::erase_if(chosen, std::not_fn(wanted));
  return chosen;
}

// MPIs that cannot be installed are thin stand-in layers over Debian's two.
class VendorMpi : public GpuJob {};

TEST_P(VendorMpi, MvapichCopiesLocally) {
  const std::string library = built("tests/stand_ins/mvapich/lib/libmpi.so.12");
  ASSERT_NO_FATAL_FAILURE(
      expect_verdict("allreduce", "MV2_USE_CUDA=1 LD_PRELOAD=" + library, "mvapich-misses-gpu-buffer"));
  EXPECT_EQ(buffer_at(diagnosis, "allreduce", "device")["holds_fault"], true);
  EXPECT_THAT(commands_of(finding)[0], ::testing::AllOf(HasSubstr("LD_PRELOAD"), HasSubstr(library)));
  EXPECT_THAT(finding["fixes"][0]["text"], HasSubstr("wrong sums"));
  EXPECT_THAT(commands_of(finding), ::testing::Not(Contains(HasSubstr("MV2_USE_CUDA"))));
}

TEST_P(VendorMpi, PamiCopiesForPetsc) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("persistent",
                                         vendor("spectrum/lib/libmpi_ibm.so.3") + " JSM_NAMESPACE_SIZE=2",
                                         "spectrum-gpu-support-off"));
  EXPECT_EQ(buffer_at(diagnosis, "persistent", "device")["holds_fault"], true);
  EXPECT_THAT(commands_of(finding)[0], HasSubstr("--smpiargs=-gpu"));
  EXPECT_THAT(commands_of(finding), Contains(HasSubstr("-use_gpu_aware_mpi 0")));
}

TEST_P(VendorMpi, SmcudaRunsOutOfFragments) {
  ASSERT_NO_FATAL_FAILURE(
      expect_verdict("flood", vendor("smcuda/lib/mca_btl_smcuda.so"), "smcuda-fragments-run-out"));
  EXPECT_THAT(text, HasSubstr("765 were open"));
  EXPECT_THAT(text, HasSubstr(place("flood")));
  EXPECT_EQ(buffer_at(diagnosis, "flood", "device")["bytes"], 4);
  EXPECT_THAT(finding["fixes"][0]["text"], HasSubstr("4.1.3"));
}

TEST_P(VendorMpi, BuiltWithCudaButSwitchedOff) {
  const bool open_mpi = GetParam().open_mpi();
  const std::string more = open_mpi ? vendor("openmpi_cuda/lib/libmpi_cuda.so")
                                    : vendor("mpich_cuda/lib/libmpi_cuda.so") + " MPIR_CVAR_ENABLE_GPU=0";
  ASSERT_NO_FATAL_FAILURE(expect_verdict("device_small", more, "mpi-cuda-switched-off"));
  EXPECT_EQ(buffer_at(diagnosis, "send", "device")["holds_fault"], true);
  EXPECT_THAT(commands_of(finding)[0],
              HasSubstr(open_mpi ? "--mca opal_cuda_support 1" : "-genv MPIR_CVAR_ENABLE_GPU 1"));
}

// Open MPI prints "errno = 14" and falls back to memcpy; UCX, under MPICH, aborts.
TEST_P(VendorMpi, SingleCopyFailsWithErrno14) {
  ASSERT_NO_FATAL_FAILURE(
      expect_verdict("device", "OMPI_MCA_btl_vader_single_copy_mechanism=cma",
                     GetParam().open_mpi() ? "single-copy-of-gpu-buffer" : "mpi-built-without-cuda"));
  EXPECT_EQ(diagnosis["facts"]["mpi.copy_errno"], 14);
  EXPECT_THAT(text, HasSubstr(place("send") + " "));
  EXPECT_EQ(buffer_at(diagnosis, "send", "device")["bytes"], kMessage);
}

INSTANTIATE_TEST_SUITE_P(All, VendorMpi,
                         ::testing::ValuesIn(only([](const Mpi& mpi) { return mpi.from_debian(); })),
                         ::testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(VendorMpi);

// These need a GPU, and an MPI that was built for one.
class CudaAware : public GpuJob {
 protected:
  const std::string on = "OMPI_MCA_opal_cuda_support=1";
};

TEST_P(CudaAware, ThePrintedFixMakesTheJobSucceed) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("healthy_device", "", "mpi-cuda-switched-off"));
  const std::string fix = commands_of(finding)[0];
  EXPECT_THAT(text, HasSubstr(fix));
  std::filesystem::remove_all(workspace.path() / "case");
  for (const Outcome& outcome :
       {workspace.shell(GetParam().variables + " " + fix), workspace.run(GetParam().variables, fix)}) {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, "received 42\n");
  }
  EXPECT_THAT(workspace.files(), IsEmpty());
  EXPECT_THAT(workspace.leftover_processes(), IsEmpty());
}

TEST_P(CudaAware, HealthyJobsLeaveNothing) {
  for (const char* scenario : {"device_small", "strided", "persistent", "allreduce", "gatherv"}) {
    const Outcome outcome = workspace.run(variables(GetParam(), on), job(GetParam(), scenario));
    EXPECT_EQ(outcome.status, 0) << scenario << outcome.err;
    EXPECT_THAT(workspace.files(), IsEmpty());
  }
}

TEST_P(CudaAware, FreedBuffer) {
  expect_verdict("freed", on, "buffer-freed");
}

TEST_P(CudaAware, Overrun) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("overrun", on, "buffer-overrun"));
  EXPECT_THAT(text, HasSubstr("12 MiB past that allocation"));
}

TEST_P(CudaAware, ProtectedHostMemory) {
  expect_verdict("protected_host", on, "buffer-protected");
}

TEST_P(CudaAware, KernelFaultIsNotBlamedOnMpi) {
  ASSERT_NO_FATAL_FAILURE(expect_verdict("kernel_fault_in_mpi", on, "kernel-illegal-address"));
  EXPECT_THAT(text, HasSubstr("stray_write(float*)"));
}

INSTANTIATE_TEST_SUITE_P(All, CudaAware, ::testing::ValuesIn(only([](const Mpi& mpi) {
                           return mpi.built_with_cuda && on_real_gpu();
                         })),
                         ::testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(CudaAware);

}  // namespace
}  // namespace inquest::jobs
