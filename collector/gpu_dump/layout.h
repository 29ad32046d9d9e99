#pragma once

#include <elf.h>

#include <array>
#include <cstdint>

// The start of each entry of a GPU core dump, as the toolkit's cudacoredump.h lays them out. A table is an
// ELF section that names its parent table in sh_link, and its entry there in sh_info. Newer drivers append
// fields.
namespace inquest::gpu_dump {

using Index = std::array<std::uint32_t, 3>;

inline constexpr std::uint32_t kRelocatedImage = SHT_LOUSER + 7;

struct Grid {
  static constexpr std::uint32_t kType = SHT_LOUSER + 12;
  std::uint64_t id;
  std::array<std::uint64_t, 2> context_and_function;
  std::uint64_t entry;
  std::array<std::uint32_t, 10> unused;
  Index blocks;
  Index threads;
};

// Older drivers give only its number.
struct Multiprocessor {
  static constexpr std::uint32_t kType = SHT_LOUSER + 11;
  std::uint64_t number;
  std::uint32_t exception;
  std::uint32_t has_error_pc;
  std::uint64_t error_pc;
};

struct Block {
  static constexpr std::uint32_t kType = SHT_LOUSER + 13;
  std::uint64_t grid;
  Index index;
};

struct Warp {
  static constexpr std::uint32_t kType = SHT_LOUSER + 14;
  std::uint64_t error_pc;
  std::array<std::uint32_t, 4> unused;
  std::uint32_t has_error_pc;
};

struct Lane {
  static constexpr std::uint32_t kType = SHT_LOUSER + 15;
  std::uint64_t pc;
  std::array<std::uint32_t, 3> unused;
  Index thread;
  std::uint32_t exception;
};

struct Caller {
  static constexpr std::uint32_t kType = SHT_LOUSER + 8;
  std::uint64_t offset;
  std::uint64_t return_address;
  std::uint32_t level;
};

}  // namespace inquest::gpu_dump
