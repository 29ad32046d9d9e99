#pragma once

#include <string>

#include "tests/jobs/job.h"

namespace inquest::jobs {

// Four nodes on this machine, node1 to node4, and a login node. Each has its own host name, /dev/shm and wall
// clock, and starts with an empty environment, as after ssh.
class Cluster : public Workspace {
 public:
  explicit Cluster(Mpi mpi) : mpi_(std::move(mpi)) {}

  // Why nodes cannot be made here; empty if they can.
  static std::string obstacle();

  // With the MPI's variables exported.
  [[nodiscard]] Outcome on_login(const std::string& command) const;

  // The launcher with the options that reach the nodes, each of which has so many slots.
  [[nodiscard]] std::string launcher(int slots = 1) const;

  // The launcher's line for the deaths program on all four nodes.
  [[nodiscard]] std::string deaths(const std::string& scenario, int slots = 1) const;

  // Shell commands that a node runs before the launcher's daemon.
  void prepare(int node, const std::string& commands) const;

  // From now on the node's processes, its recorder too, get SIGKILL when the launcher's daemon ends, or when
  // the pid in the file .step-nodeN does.
  void confine(int node) const;

 private:
  Mpi mpi_;
};

}  // namespace inquest::jobs
