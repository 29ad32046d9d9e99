#include "collector/doctor/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "collector/doctor/gpu.h"

namespace inquest::probe {
namespace {

void copy(Memory memory, void* to, const void* from, std::size_t bytes) {
  if (memory <= Memory::pinned) {
    std::memcpy(to, from, bytes);
  } else {
    copy_with_driver(to, from, bytes);
  }
}

}  // namespace

Buffer::Buffer(Memory memory) : memory_(memory), bytes_(large_bytes(memory) + getpagesize()) {
  if (memory == Memory::host) {
    host_.resize(bytes_ / sizeof(double));
  } else {
    address_ = static_cast<double*>(allocate_with_driver(memory, bytes_));
  }
}

void Buffer::write(std::span<const double> values) {
  written_ = values.size();
  if (shadow_) std::fill_n(address_, written_, *shadow_);
  copy(memory_, data(), values.data(), values.size_bytes());
}

void Buffer::read(std::span<double> values) {
  copy(memory_, values.data(), data(), values.size_bytes());
}

void Buffer::shadow(double value) {
  if (memory_ == Memory::device && mprotect(address_, bytes_, PROT_READ | PROT_WRITE) == 0) shadow_ = value;
}

bool Buffer::shadow_written() const {
  return shadow_ &&
         std::any_of(address_, address_ + written_, [&](double value) { return value != shadow_; });
}

}  // namespace inquest::probe
