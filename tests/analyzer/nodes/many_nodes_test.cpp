// What needs more nodes, or other hardware, than one machine can stage: records are written row by row.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "analyzer/case/host_list.h"
#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/diagnose/facts/layers.h"
#include "analyzer/read/record/read_record.h"
#include "analyzer/report/phrases.h"

namespace inquest {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::int64_t kSecond = 1'000'000'000;

// A job with one rank a node, each stopped by its launcher 100 seconds after MPI_Init.
class ManyNodes : public ::testing::Test {
 protected:
  store::Process& add(int rank, int ranks, const std::map<std::string, std::string>& variables,
                      std::int64_t skew = 0) {
    const std::int64_t start = (1'000'000 + skew) * kSecond;
    record_.nodes.push_back({.id = rank,
                             .host = fmt::format("gpu{:02}.site.org", rank),
                             .reason = "death",
                             .started = start,
                             .booted = start - (500 * kSecond),
                             .complete = 1});
    store::Numbers ids;
    for (const auto& [name, value] : variables) {
      ids.push_back(std::ssize(record_.variables) + 1);
      record_.variables.push_back({ids.back(), name, value});
    }
    return record_.processes.emplace_back(store::Process{.id = rank,
                                                         .node = rank,
                                                         .pid = 1000 + rank,
                                                         .rank = rank,
                                                         .ranks = ranks,
                                                         .variables = ids,
                                                         .fate = "signal",
                                                         .time = start + (101 * kSecond),
                                                         .signal = SIGTERM,
                                                         .mpi_phase = "running",
                                                         .mpi_started = start + kSecond});
  }

  void add_probe(const std::string& name, const std::string& output) {
    std::erase_if(record_.probes, [&](const store::Probe& probe) { return probe.name == name; });
    record_.probes.push_back({.name = name, .outcome = "ok", .output = output});
  }

  // Rank 0 aborts on a node with two GPUs, of which it uses the second. The first has counted ECC errors.
  void add_gpu_node(int own_errors, const std::string& fabric = "N/A") {
    add(0, 1, {{"CUDA_VISIBLE_DEVICES", "1"}}).signal = SIGABRT;
    record_.regions = {{1, 0x1000, "r-xp", "/usr/lib/libcuda.so.580.65.06"}};
    record_.memory_maps = {{0, {1}, {0x1000}}};
    const auto gpu = [&](const char* bus, int errors) {
      return fmt::format(
          "<gpu "
          "id=\"00000000:{}:00.0\">\n<volatile>\n<dram_uncorrectable>{}</dram_uncorrectable>\n</volatile>\n"
          "<fabric>\n<state>{}</state>\n<status>N/A</status>\n</fabric>\n</gpu>\n",
          bus, errors, fabric);
    };
    add_probe("nvidia-smi",
              "<nvidia_smi_log>\n" + gpu("1A", 7) + gpu("3B", own_errors) + "</nvidia_smi_log>\n");
  }

  [[nodiscard]] Diagnosis diagnosed() const {
    static const Catalogue catalogue = Catalogue::load({SOURCE_DIR "/signatures"});
    Case job;
    add_record(record_, "case.sqlite", job);
    return diagnose(std::move(job), catalogue);
  }

  // The confidence of a finding, or "".
  [[nodiscard]] std::string found(const std::string& id) const {
    for (const Finding& finding : diagnosed().findings) {
      if (finding.signature->id == id) return std::string(to_string(finding.confidence));
    }
    return "";
  }

  store::Record record_;
};

TEST(HostList, ReadsEachFormAndRefusesTheRest) {
  EXPECT_THAT(expand_hosts("gpu[08-10,12],fat1:4,r[1-2]n[3]"),
              ElementsAre("gpu08", "gpu09", "gpu10", "gpu12", "fat1", "r1n3", "r2n3"));
  EXPECT_THAT(expand_hosts("login,node[2:9-10]"), ElementsAre("login", "node09", "node10"));
  EXPECT_THAT(expand_hosts("n[1-999999999]"), IsEmpty());
  EXPECT_THAT(expand_hosts("n1;reboot"), IsEmpty());
  EXPECT_EQ(compress_hosts({"gpu08", "gpu09", "gpu10", "gpu12", "login", "n9", "n10", "fat1"}),
            "gpu[08-10,12],login,n[9-10],fat1");
}

TEST_F(ManyNodes, SilentNodesAreNamedFromSlurmsList) {
  for (int rank = 0; rank < 64; ++rank) {
    if (rank != 7 && rank != 12 && rank != 13)
      add(rank, 64,
          {{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_NODES", "64"}, {"SLURM_STEP_NODELIST", "gpu[00-63]"}});
  }
  EXPECT_EQ(census_text(diagnosed().census),
            "61 of 64 nodes reported; silent: gpu[07,12-13] (ranks 7, 12-13)");
  EXPECT_EQ(found("node-silent"), "likely");
  record_.processes[0].signal = SIGSEGV;
  EXPECT_EQ(found("node-silent"), "");
}

TEST_F(ManyNodes, WordsThatNoRecorderWritesArePassedOver) {
  store::Process& process = add(0, 1, {});
  process.signal = SIGFPE;
  process.fate = process.mpi_phase = record_.nodes[0].reason = "odd";
  process.fault_access = "odd";
  record_.violations = {{.process = process.id, .kind = "odd"}};
  EXPECT_NE(found("floating-point-exception"), "");
  EXPECT_EQ(diagnosed().job.processes[0].facts.find("check.stopped"), nullptr);
}

TEST_F(ManyNodes, SpareHostsOfAHostFileAreNotCalledSilent) {
  for (const int rank : {0, 1, 3}) add(rank, 4, {{"INQUEST_NODELIST", "gpu[00-09]"}});
  EXPECT_EQ(census_text(diagnosed().census), "3 of 4 nodes reported; no record of rank 2");
}

TEST_F(ManyNodes, NodesGivenByAddressAreToldByTheirRanks) {
  for (const int rank : {0, 1, 3}) add(rank, 4, {{"INQUEST_NODELIST", "10.0.0.[2-5]"}});
  EXPECT_THAT(diagnosed().census.silent, ElementsAre("10.0.0.4"));
}

TEST_F(ManyNodes, NoNodeIsSilentAfterMpiFinalize) {
  add(1, 4, {{"OMPI_MCA_orte_num_nodes", "4"}, {"INQUEST_NODELIST", "gpu[00-03]"}}).mpi_phase = "finalized";
  EXPECT_EQ(census_text(diagnosed().census), "1 of 4 nodes reported");
}

TEST_F(ManyNodes, TheEarlierOfTwoFailuresIsFirstWhateverTheClocksSay) {
  for (const int skew : {-3600, 3600}) {
    record_ = {};
    add(0, 2, {}).signal = SIGSEGV;
    store::Process& earlier = add(1, 2, {}, skew);
    earlier.signal = SIGFPE;
    earlier.time -= 2 * kSecond;
    const Diagnosis diagnosis = diagnosed();
    EXPECT_EQ(diagnosis.first_of(diagnosis.groups[0]).id.rank, 1) << skew;
  }
}

TEST_F(ManyNodes, AnXidCountsOnlyInTheJobsTimeAndOnItsGpu) {
  add_gpu_node(0);
  const auto with = [&](int seconds, const char* bus) {
    add_probe("kernel log", fmt::format("<4>[{}.0] NVRM: Xid (PCI:0000:{}:00): 48, pid=77, name=other, DBE\n",
                                        seconds, bus));
    return found("gpu-ecc-error");
  };
  EXPECT_EQ(with(550, "3b"), "likely");
  EXPECT_EQ(with(450, "3b"), "");
  EXPECT_EQ(with(550, "1a"), "");
}

TEST_F(ManyNodes, AKernelFaultWithNoPidMayBeAnotherJobs) {
  add_gpu_node(0);
  add_probe("kernel log",
            "<4>[550.0] NVRM: Xid (PCI:0000:3b:00): 13, Graphics SM Warp Exception: MMU Fault\n");
  EXPECT_EQ(found("xid-kernel-fault"), "");
  record_.cuda_errors.push_back({.which = "sticky", .code = 719, .call = "cuCtxSynchronize"});
  EXPECT_EQ(found("xid-kernel-fault"), "likely");
}

TEST_F(ManyNodes, EccCountsNeedASignThatTheyRoseInThisJob) {
  add_gpu_node(2);
  EXPECT_EQ(found("gpu-ecc-error"), "");
  record_.cuda_errors.push_back({.which = "sticky", .code = 719, .call = "cuCtxSynchronize"});
  EXPECT_EQ(to_string(diagnosed().job.nodes[0].facts.find("gpu.uncorrected_ecc")->value), "2");
  add_probe("kernel log", "");
  EXPECT_EQ(to_string(diagnosed().job.nodes[0].facts.find("gpu.uncorrected_ecc")->value), "0");
}

TEST_F(ManyNodes, TheFabricManagersStateConfirmsError802) {
  add_gpu_node(0);
  record_.cuda_errors.push_back(
      {.which = "last", .code = 802, .call = "cuInit", .time = record_.processes[0].time});
  add_probe("fabric manager", "nv-fabricmanager cannot be seen from here\n");
  EXPECT_EQ(found("fabric-manager-not-running"), "likely");
  add_probe("fabric manager", "nv-fabricmanager is not running\n");
  EXPECT_EQ(found("fabric-manager-not-running"), "confirmed");
}

TEST_F(ManyNodes, AGpuOutsideItsFabricIsSeenWithoutTheManager) {
  add_gpu_node(0, "In Progress");
  EXPECT_EQ(to_string(diagnosed().job.nodes[0].facts.find("gpu.fabric_ready")->value), "false");
}

TEST_F(ManyNodes, ANodeWhoseProbesArePendingGetsOneWarning) {
  add(0, 1, {});
  for (const char* name : {"ompi_info", "nvidia-smi", "network"})
    record_.probes.push_back({.node = 0, .name = name, .outcome = "pending"});
  Case job;
  add_record(record_, "a.sqlite", job);
  EXPECT_THAT(job.warnings,
              testing::Contains(testing::StartsWith("ompi_info, nvidia-smi, network on gpu00")));
}

TEST(Layers, ALibraryThatOnlyMpiCallsIsNotTheApplication) {
  Stack stack = {{.function = "epoll_wait", .module = "/lib/libfaketime.so.1"},
                 {.function = "PMPI_Allreduce", .module = "/lib/libmpi.so.40"},
                 {.function = "step", .module = "/home/a/libsolver.so"}};
  EXPECT_EQ(application_frame(stack), &stack[2]);
  stack[0] = {.function = "own_sum", .module = stack[2].module};
  EXPECT_EQ(application_frame(stack), stack.data());
}

}  // namespace
}  // namespace inquest
