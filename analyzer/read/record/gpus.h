#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/case/case.h"

namespace inquest::record {

// The GPUs of a node, and which of them the job used: other jobs may share the node.
class Gpus {
 public:
  // `listing` is from nvidia-smi -q -x, or empty.
  Gpus(const std::string& listing, std::span<const Process> processes);

  // Whether an Xid for that PCI address may be about a GPU of the job.
  [[nodiscard]] bool may_concern_job(const std::string& address, int xid) const;

  // Since the driver was loaded, on the job's GPUs.
  [[nodiscard]] std::int64_t uncorrected_errors() const;

  // What keeps one of the job's GPUs out of its NVSwitch fabric, or "". Nothing if they have none.
  [[nodiscard]] std::optional<std::string> fabric_problem() const;

 private:
  struct Gpu {
    std::string address;
    std::string listing;
    bool used = false;
  };

  void mark_visible(const Process& process);

  std::vector<Gpu> gpus_;
};

}  // namespace inquest::record
