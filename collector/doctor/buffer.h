#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "collector/doctor/protocol.h"

namespace inquest::probe {

// Room for the largest message and a page more, in one kind of memory. GPU memory is kept until the process
// ends, because MPI may hold registrations of it.
class Buffer {
 public:
  explicit Buffer(Memory memory);

  // Null if the driver refused.
  [[nodiscard]] double* data() { return memory_ == Memory::host ? host_.data() : address_; }

  void write(std::span<const double> values);
  void read(std::span<double> values);

  // The driver only reserves the host addresses of device memory. With pages behind them, an MPI that uses
  // the CPU there does not crash, and moves `value`; the GPU's own contents are apart. Other memory stays as
  // it is.
  void shadow(double value);

  // Whether the CPU has written to the shadow since the last write().
  [[nodiscard]] bool shadow_written() const;

 private:
  Memory memory_;
  std::size_t bytes_;
  std::vector<double> host_;
  double* address_ = nullptr;
  std::optional<double> shadow_;
  std::size_t written_ = 0;
};

}  // namespace inquest::probe
