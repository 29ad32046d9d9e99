#include "tests/jobs/cluster.h"

#include <fmt/format.h>

#include <fstream>

#include "analyzer/case/launch.h"

namespace inquest::jobs {
namespace {

constexpr const char* kScript = SOURCE_DIR "/tests/jobs/cluster";

}  // namespace

std::string Cluster::obstacle() {
  static const Outcome trial = Cluster(mpis()[0]).on_login(fmt::format("{} node1 true", kScript));
  return trial.status == 0 && trial.err.empty() ? ""
                                                : "nodes need root, namespaces and libfaketime: " + trial.err;
}

Outcome Cluster::on_login(const std::string& command) const {
  return shell(fmt::format("{} {} login {}", mpi_.variables, kScript, shell_quote(command)));
}

std::string Cluster::launcher(int slots) const {
  const std::string hosts = fmt::format("node1:{0},node2:{0},node3:{0},node4:{0}", slots);
  if (!mpi_.open_mpi())
    return fmt::format("{} -launcher rsh -launcher-exec {} -iface lo -hosts {}", mpi_.launcher, kScript,
                       hosts);
  const std::string option = mpi_.name == "openmpi5" ? "--prtemca plm_ssh" : "--mca plm_rsh";
  return fmt::format("{0} {1}_agent {2} --mca pml ob1 --mca btl self,tcp -H {3}",
                     // Without --oversubscribe, under which Open MPI 5 puts every rank on the first node.
                     mpi_.launcher.substr(0, mpi_.launcher.find(' ')), option, kScript, hosts);
}

std::string Cluster::deaths(const std::string& scenario, int slots) const {
  return fmt::format("{} -np {} {} {}", launcher(slots), 4 * slots,
                     built("tests/programs/deaths-" + mpi_.programs), scenario);
}

void Cluster::prepare(int node, const std::string& commands) const {
  std::ofstream(path() / fmt::format(".node{}", node), std::ios::app) << commands << '\n';
}

void Cluster::confine(int node) const {
  std::ofstream(path() / fmt::format(".step-node{}", node)).flush();
}

}  // namespace inquest::jobs
